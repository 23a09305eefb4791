import type { SourceType } from '../../../src/server/repositories/wire.ts';

export const sources: Record<SourceType, { name: string; example: string; hint?: string }> = {
  helm: {
    name: 'Helm repository',
    example: 'https://charts.example.com',
    hint: 'An https://, oci:// or s3:// address.',
  },
  imgpkgBundle: {
    name: 'Carvel bundle',
    example: 'registry.example.com/packages',
    hint: 'Without a tag or a digest, its highest version is followed.',
  },
  image: { name: 'Carvel packages in an image', example: 'registry.example.com/packages:1.0.0' },
  git: { name: 'Carvel packages in git', example: 'https://git.example.com/packages.git' },
  http: { name: 'Carvel packages in an archive', example: 'https://example.com/packages.tar.gz' },
  inline: { name: 'Carvel packages, inline', example: '' },
};

/** Whether installs fetch with its login too. Packages do so only from the repository's own registry. */
export const mayShareLogin = (type: SourceType) => ['helm', 'imgpkgBundle', 'image'].includes(type);

export const kindOf = (type: SourceType) => (type === 'helm' ? 'helm' : 'carvel');
