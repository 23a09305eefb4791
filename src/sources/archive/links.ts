import { posix } from 'node:path';

export interface Layout {
  has(path: string): boolean;
  linkAt(path: string): string | undefined;
}

export type LinkEnd = { path: string } | { fault: string };

/**
 * Resolves a symbolic link as the kernel would, but in memory: no link exists on disk before it is known to be safe.
 */
export function followLink(link: string, layout: Layout): LinkEnd {
  const ahead = link.split('/');
  const behind: string[] = [];
  let hops = 0;
  for (let part = ahead.shift(); part !== undefined; part = ahead.shift()) {
    if (part === '' || part === '.') continue;
    if (part === '..') {
      if (behind.pop() === undefined) return { fault: 'leads out of the folder' };
      continue;
    }
    const path = posix.join(...behind, part);
    const target = layout.linkAt(path);
    if (target === undefined) {
      if (!layout.has(path)) return { fault: 'leads nowhere' };
      behind.push(part);
    } else {
      if (target.startsWith('/')) return { fault: 'leads out of the folder' };
      if (++hops > 40) return { fault: 'leads in a circle' };
      ahead.unshift(...target.split('/'));
    }
  }
  const path = behind.join('/');
  // A link to one of its own parents would send whoever walks the folder round in circles.
  return path === '' || link.startsWith(`${path}/`) ? { fault: 'leads in a circle' } : { path };
}
