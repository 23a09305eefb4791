import { doc, flag, integer, list, named, object, type Schema, text, textMap, texts } from './schema.ts';

const secretRef = doc('A Secret in the same namespace, with credentials.', named);
const subPath = doc('The folder of the source that becomes its root.', text);

export const versionSelection = object({
  constraints: doc('Such as "1.2.3", ">=1.2.0 <2.0.0" or "1.2.x". The highest version that fits is taken.', text),
  prereleases: doc(
    'Admits prereleases: all, or those with one of the identifiers.',
    object({ identifiers: doc('Such as rc or beta.', texts) }),
  ),
});
const tagSelection = doc('Picks a tag.', object({ semver: doc('By semantic version.', versionSelection) }));

const directoryRef = object({ name: text, directoryPath: doc('The folder that gets the files.', text) });
export const inline = object({
  paths: doc('Files, from name to text.', textMap),
  pathsFrom: doc(
    'One file for each key.',
    list(
      object({
        secretRef: doc('A Secret in the same namespace.', directoryRef),
        configMapRef: doc('A ConfigMap in the same namespace.', directoryRef),
      }),
    ),
  ),
});

const verification = doc(
  'Requires a cosign signature by one of these keys.',
  object({
    publicKey: doc('The text of cosign.pub.', text),
    publicKeysSecretRef: doc('A Secret that holds public keys.', named),
  }),
);

const reference = doc('Such as registry.example.com/shop:1.2.0, or with a digest.', text);
const image = object({ url: reference, tagSelection, secretRef, subPath, verification });
const imgpkgBundle = object({ image: reference, tagSelection, secretRef, verification });

const http = object({
  url: doc('Of a file, or of a zip or tar archive, which is unpacked.', text),
  sha256: doc('The checksum that the download must have, in hex.', text),
  secretRef,
  subPath,
});

const git = object({
  url: doc('An HTTPS or SSH address.', text),
  ref: doc('A branch, a tag or a commit.', text),
  refSelection: tagSelection,
  secretRef,
  subPath,
  lfsSkipSmudge: doc('Keeps LFS pointers, and does not fetch what they point to.', flag),
  forceHTTPBasicAuth: doc('Has no effect: a login is sent without waiting to be asked.', flag),
  depth: doc('Has no effect: one commit is fetched.', integer),
});

/** The sources that an App and a PackageRepository share. */
export const sources: Record<string, Schema> = {
  inline: doc('Files that are given here, or in Secrets and ConfigMaps.', inline),
  image: doc('The files of an OCI image.', image),
  imgpkgBundle: doc('A bundle: files, with a lock of the images that they use.', imgpkgBundle),
  http: doc('A download.', http),
  git: doc("A commit's files.", git),
};

const helmChart = object({
  name: doc("The chart's name in its repository.", text),
  version: doc("Exact, or a range by Helm's rules. Without one, the highest.", text),
  repository: doc(
    'Where the chart is published.',
    object({ url: doc('An https://, oci:// or s3:// address.', text), secretRef }),
  ),
  configMapRef: doc(
    'A packed chart in a ConfigMap.',
    object({ name: text, key: doc('Needed if there are several.', text) }),
  ),
});

export const fetchStep = object({
  ...sources,
  helmChart: doc("A Helm chart's folder.", helmChart),
  path: doc("The folder that gets this step's files. Among several steps, its index by default.", text),
});
