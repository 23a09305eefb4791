import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';

export const loopback = '127.0.0.1';

export interface Listener {
  port: number;
  /** Also drops the open connections. */
  close(): Promise<void>;
}

export async function listen(server: Server): Promise<Listener> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
  });
  await once(server.listen(0, loopback), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      for (const socket of sockets) socket.destroy();
      return new Promise((resolve) => server.close(() => resolve()));
    },
  };
}

/**
 * A port on which nothing listens, and which stays this process's. One idle connection is kept open on it, so the kernel
 * gives it to nobody who asks for any port. A server that names it may listen there, as often as it likes.
 */
export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, loopback), 'listening');
  const { port } = server.address() as AddressInfo;
  const client = connect(port, loopback);
  const [accepted]: Socket[] = await once(server, 'connection');
  for (const socket of [client, accepted]) socket?.on('error', () => {}).unref();
  server.close();
  return port;
}

export function isListening(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, loopback);
    socket.on('error', () => resolve(false));
    socket.on('connect', () => {
      socket.destroy();
      resolve(true);
    });
  });
}
