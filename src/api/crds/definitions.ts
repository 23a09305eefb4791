import type { Resource } from '../../manifest/index.ts';
import { refNamePattern } from '../package-name.ts';
import { carvel } from '../types.ts';
import { appSpec, paused, runSettings, syncPeriod } from './app-spec.ts';
import {
  ageColumn,
  choice,
  column,
  customResourceDefinition,
  doc,
  flag,
  freeForm,
  integer,
  list,
  named,
  object,
  text,
  texts,
  time,
} from './schema.ts';
import { sources, versionSelection } from './sources.ts';
import { commonStatus, deployedStatus, pipelineStatus, stepStatus } from './status.ts';

const categories = ['carvel'];
const description = () => column('Description', '.status.friendlyDescription');
const progress = () => column('Progress', '.status.progress.summary');
const health = () => column('Health', '.status.health.state');

const number = '(0|[1-9][0-9]*)';
const prereleasePart = `(${number}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)`;
const versionPattern = `^${number}([.]${number}){2}(-${prereleasePart}([.]${prereleasePart})*)?([+][0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?$`;

/** The CRDs of the five kinds that Strake serves in kapp-controller's place. */
export function carvelDefinitions(): Resource[] {
  return [app(), packageInstall(), packageRepository(), packageVersion(), packageMetadata()];
}

function app(): Resource {
  return customResourceDefinition(carvel.app, {
    description: 'A set of resources that is fetched, rendered, deployed and kept as it should be.',
    spec: appSpec,
    status: object({
      ...pipelineStatus,
      ...deployedStatus,
      inspect: object({ ...stepStatus, stdout: text }),
      managedAppName: text,
    }),
    columns: [
      description(),
      health(),
      progress(),
      column('Since-Deploy', '.status.deploy.startedAt', { type: 'date' }),
      ageColumn(),
    ],
    categories,
  });
}

function packageInstall(): Resource {
  const pendingUpgrade = object({
    version: text,
    id: doc('To approve, set the annotation strake.dev/approved to this.', text),
    digest: doc('Of the plan that the diff shows.', text),
    since: time,
    changes: object({ create: integer, update: integer, delete: integer }),
    diff: text,
    deletions: texts,
    dataLoss: doc('The data that it would delete, and that strake.dev/allow-data-loss does not let go.', texts),
    newRights: texts,
    missingRights: texts,
    truncated: flag,
    error: text,
  });
  const packageRef = object({
    refName: doc("The package's name, such as web.example.com.", text),
    versionSelection: doc('Which of its versions may be installed.', versionSelection),
  });
  const secretRef = doc(
    'A Secret in the same namespace. Each key is a file of values.',
    object({ name: text, key: doc('Has no effect: all keys are read.', text) }),
  );
  return customResourceDefinition(carvel.packageInstall, {
    description: 'Installs the highest version of a package that fits, through an App of the same name.',
    spec: object({
      ...runSettings,
      packageRef: doc('The package to install.', packageRef),
      values: doc('Secrets that hold values files.', list(object({ secretRef }))),
      upgradeApproval: doc(
        'With Manual, another version waits in status.pendingUpgrade until it is approved.',
        choice('Automatic', 'Manual'),
      ),
    }),
    status: object({
      ...commonStatus,
      ...deployedStatus,
      version: doc('The version that the App is set to, which need not be running yet.', text),
      lastAttemptedVersion: text,
      ceiling: doc("The loosest ownership policy that the Package's author allows.", text),
      pendingUpgrade: doc('A version that waits for approval, and what deploying it would do.', pendingUpgrade),
    }),
    columns: [
      column('Package name', '.spec.packageRef.refName'),
      column('Package version', '.status.version'),
      description(),
      health(),
      progress(),
      column('Pending', '.status.pendingUpgrade.version'),
      column('Last succeeded', '.status.lastSucceededVersion', { priority: 1 }),
      ageColumn(),
    ],
    shortNames: ['pkgi'],
    categories,
  });
}

function packageRepository(): Resource {
  const catalog = object({ digest: text, packages: integer, syncedAt: time });
  return customResourceDefinition(carvel.packageRepository, {
    description: 'A source of Packages and PackageMetadata for its namespace.',
    spec: object({ fetch: doc('One source, which has a packages folder.', object(sources)), paused, syncPeriod }, [
      'fetch',
    ]),
    status: object({ ...pipelineStatus, catalog: doc('The last good sync.', catalog) }),
    columns: [ageColumn(), description(), column('Packages', '.status.catalog.packages', { type: 'integer' })],
    shortNames: ['pkgr'],
    categories,
  });
}

function packageVersion(): Resource {
  const constraints = object({ constraints: doc('Such as ">=1.30.0".', text) });
  const software = object({
    displayName: doc('Its name.', text),
    version: doc('Its own version.', text),
    description: doc('What it is.', text),
  });
  const spec = {
    refName: doc('A DNS name of three or more parts.', { ...text, maxLength: 253, pattern: refNamePattern }),
    version: doc('A semantic version, without a v.', { ...text, maxLength: 256, pattern: versionPattern }),
    template: doc(
      'The App that an install of this package becomes.',
      object({ spec: doc("The App's spec. Only fetch, template and deploy are used.", appSpec) }, ['spec']),
    ),
    valuesSchema: doc(
      'The values that an install may give.',
      object({ openAPIv3: doc('Values are checked against it before a deploy.', freeForm) }),
    ),
    licenses: doc('Of the software, such as Apache-2.0.', texts),
    releasedAt: doc('When this version was released.', { ...time, nullable: true }),
    releaseNotes: doc('What is new in this version.', text),
    capacityRequirementsDescription: doc('What it needs of a cluster, in words.', text),
    includedSoftware: doc('The software that it installs.', list(software)),
    kubernetesVersionSelection: doc('The versions of Kubernetes that it may be installed on.', constraints),
    kappControllerVersionSelection: doc(
      'Checked against the version of kapp-controller that Strake is compatible with.',
      constraints,
    ),
  };
  const spelled = "self.metadata.name == self.spec.refName + '.' + self.spec.version";
  const unspellable = "self.spec.version.matches('[+A-Z]|[.]-|-[.]|-$')";
  return customResourceDefinition(carvel.package, {
    description: 'One version of a package.',
    spec: object(spec, ['refName', 'version']),
    rules: [
      {
        rule: `${spelled} || (${unspellable} && self.metadata.name.startsWith(self.spec.refName + '.'))`,
        message: 'the name must be <refName>.<version>, or start with <refName>. where the version cannot be in a name',
      },
    ],
    columns: [column('PackageMetadata Name', '.spec.refName'), column('Version', '.spec.version'), ageColumn()],
    shortNames: ['pkg'],
    selectableFields: ['.spec.refName'],
  });
}

function packageMetadata(): Resource {
  return customResourceDefinition(carvel.packageMetadata, {
    description: 'What all versions of a package have in common. Its name is their refName.',
    spec: object({
      displayName: doc('The name that the catalog shows.', text),
      shortDescription: doc('One line, for lists.', text),
      longDescription: doc("For the package's own page, in Markdown.", text),
      iconSVGBase64: doc('An SVG image, in base64.', text),
      providerName: doc('Who publishes it.', text),
      maintainers: doc('Who looks after it.', list(named)),
      categories: doc('By which the catalog can be filtered.', texts),
      supportDescription: doc('Where to get help.', text),
    }),
    rules: [
      {
        rule: "self.metadata.name.matches('[.].+[.]')",
        message: 'the name must have three or more parts, as in web.example.com',
      },
    ],
    columns: [
      column('Display Name', '.spec.displayName'),
      column('Categories', '.spec.categories'),
      column('Short Description', '.spec.shortDescription'),
      ageColumn(),
    ],
    shortNames: ['pkgm'],
  });
}
