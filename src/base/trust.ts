// Whom every connection trusts, and how long it tries each of a host's addresses.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { uniqueBy } from './collections.ts';

/**
 * Node abandons an address after 250 ms and goes on to the host's next. A distant server takes longer than that, and
 * the next address is often one of IPv6, to which there is no route. This also leaves time for one lost packet.
 */
export const patientDialing = { autoSelectFamilyAttemptTimeout: 2500 };

/** Where Debian, Red Hat, SUSE, Alpine, macOS and the BSDs keep their bundles. */
const systemBundles = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const systemFolders = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

let usual: Promise<string[]> | undefined;

/** Node's authorities and the machine's, in PEM. They are read once. */
export function usualAuthorities(): Promise<string[]> {
  usual ??= import('node:tls').then((tls) => {
    // Only from Node 22.15 on. It alone can read the keychain of macOS and the store of Windows.
    const { getCACertificates } = tls as { getCACertificates?(type: 'system'): string[] };
    const ofKeychain = process.platform === 'linux' ? [] : (getCACertificates?.('system') ?? []);
    const all = [...tls.rootCertificates, ...ofKeychain, ...authoritiesInFiles(process.env)];
    // Most authorities are in several files, and each copy would be parsed again.
    return uniqueBy(all, (pem) => pem.replace(/\s/g, ''));
  });
  return usual;
}

/** As in Go's programs, `SSL_CERT_FILE` stands in for the system's bundle, and `SSL_CERT_DIR` for its folders. */
function authoritiesInFiles({ SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS }: NodeJS.ProcessEnv): string[] {
  const bundle = SSL_CERT_FILE || systemBundles.find(isFile);
  const folders = SSL_CERT_DIR ? SSL_CERT_DIR.split(delimiter) : systemFolders;
  const inFolders = folders.flatMap((folder) => orNone(() => readdirSync(folder)).map((name) => join(folder, name)));
  return [bundle, ...inFolders, NODE_EXTRA_CA_CERTS].flatMap(certificatesInFile);
}

/** None if it is missing or may not be read, as is usual for parts of a system's folders. */
export function certificatesInFile(path: string | undefined): string[] {
  if (!path || !isFile(path)) return [];
  return orNone(
    () => readFileSync(path, 'latin1').match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [],
  );
}

function isFile(path: string): boolean {
  return orNone(() => [statSync(path)]).some((stats) => stats.isFile());
}

function orNone<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** TLS options that trust exactly these. An intermediate authority counts without its root, as it does for kubectl. */
export function trusting(authorities: string[]): { ca: string[]; allowPartialTrustChain: true } {
  return { ca: authorities, allowPartialTrustChain: true };
}
