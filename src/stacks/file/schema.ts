// The fields of a stack file. The reader checks files against this schema, and editors are given the same one.
import { existingPolicies } from '../../deploy/index.ts';

export type SchemaType = 'object' | 'array' | 'string' | 'integer' | 'boolean';

/** The part of JSON Schema that `checkShape` knows. Each keyword applies to values of its own type only. */
export interface Schema {
  description?: string;
  type?: SchemaType | SchemaType[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | false;
  required?: string[];
  items?: Schema;
  enum?: readonly string[];
  pattern?: string;
  /** The editors' keyword for saying what `pattern` asks for. */
  patternErrorMessage?: string;
}

export const apiVersion = 'strake.dev/v1alpha1';

const text = (description: string): Schema => ({ type: 'string', description });
const texts = (description: string): Schema => ({ type: 'array', items: { type: 'string' }, description });
export const map = (properties: Record<string, Schema>, ...required: string[]): Schema => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
});
const flag = (description: string): Schema => ({
  type: ['boolean', 'string'],
  description,
  pattern: '^\\$\\{[^{}]+\\}$',
  patternErrorMessage: 'must be true or false, or a variable',
});
const name = (description: string): Schema => ({
  ...text(description),
  pattern: '^[a-z0-9]([-a-z0-9.]{0,61}[a-z0-9])?$',
  patternErrorMessage: 'may hold up to 63 lower-case letters, digits, "-" and ".", with a letter or digit at each end',
});
const vars = (description: string): Schema => ({ type: 'object', description });

const chart: Schema = {
  ...map({
    repository: text('The address of the repository: http(s)://, oci:// or s3://.'),
    name: text("The chart's name in the repository. Without one, REPO/NAME as helm repo add has noted it."),
    version: text('A version or a range. The default is the highest.'),
    username: text('For a private repository. The password is read from STRAKE_REPO_PASSWORD.'),
    caFile: text('A file with an authority to trust for the download.'),
    insecureSkipTlsVerify: flag("Do not check the certificate of the chart's server."),
    plainHttp: flag('Let the registry speak plain HTTP.'),
  }),
  type: ['string', 'object'],
  description: 'A Helm chart: a folder, an archive, an address or REPO/NAME as text, or a name in a repository.',
};

const output = map(
  {
    apiVersion: text("The object's API version."),
    kind: text("The object's kind. What is read from a Secret stays secret."),
    name: text("The object's name."),
    namespace: text("The object's namespace. The default is the app's."),
    fieldPath: text('The field to read, such as status.loadBalancer.ingress[0].ip or data[tls.crt].'),
  },
  'apiVersion',
  'kind',
  'name',
  'fieldPath',
);

/** What a target may override. */
export const appSettings = map({
  enabled: flag('False leaves the app out, and deletes it where the stack has deployed it.'),
  namespace: text('Where the app and its record go. It is made if it is absent. The default is "default".'),
  chart,
  files: texts('Manifests, ytt templates, kustomizations, bundles and addresses: what -f takes.'),
  values: {
    type: 'array',
    items: { type: ['string', 'object'] },
    description: "Files and maps with a chart's values or ytt's data values. The later wins. sops files are decrypted.",
  },
  set: texts("A chart's values as --set takes them, such as hosts[0].port=80. They win over values."),
  setString: texts('The same for values that stay text, as --set-string takes them.'),
  patches: texts("Files with a kustomization's patches list, which are applied to what a chart renders."),
  needs: texts('The apps that must be healthy at their new revision before this one is deployed.'),
  outputs: {
    type: 'object',
    additionalProperties: output,
    description: 'Fields of live objects that other apps may read in their values.',
  },
  existing: { ...text("What to do with an object that exists and is not the app's."), enum: existingPolicies },
  waitTimeout: text('How long to wait for the app to become healthy, such as 10m.'),
  skipCrds: flag("Leave the chart's crds/ out."),
});

const app = map({ name: name("The app's name, and a chart's release name."), ...appSettings.properties }, 'name');

const target = map(
  {
    name: name('What --target and the output call it.'),
    context: text("The kubeconfig's context."),
    wave: { type: 'integer', description: 'Lower waves go first, and one wave goes side by side. The default is 1.' },
    soak: text('How long its apps must stay healthy before the next wave starts, such as 10m.'),
    vars: vars("Variables that win over the stack's."),
    overrides: {
      type: 'object',
      additionalProperties: appSettings,
      description:
        'By app. Values, assignments and patches are added, a chart and outputs are merged, and the rest is replaced.',
    },
  },
  'name',
  'context',
);

export const stackSchema: Schema = {
  description: 'Which apps run on which clusters.',
  ...map(
    {
      apiVersion: { type: 'string', enum: [apiVersion] },
      kind: { type: 'string', enum: ['Stack'] },
      metadata: map({ name: name("The apps' records name the stack by it.") }, 'name'),
      spec: map(
        {
          vars: vars('Variables, which may be of any type.'),
          targets: { type: 'array', items: target, description: 'The clusters. Without any, --context names one.' },
          apps: { type: 'array', items: app, description: 'The apps, in any order.' },
        },
        'apps',
      ),
    },
    'apiVersion',
    'kind',
    'metadata',
    'spec',
  ),
};

export function schemaForEditors(): string {
  const header = { $schema: 'http://json-schema.org/draft-07/schema#', title: 'Strake stack' };
  return JSON.stringify({ ...header, ...stackSchema }, undefined, 2);
}
