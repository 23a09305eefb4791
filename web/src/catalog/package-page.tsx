import { Anchor, Badge, Button, Card, Grid, NativeSelect, Stack, Tabs, Text } from '@mantine/core';
import { keepPreviousData } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link, useSearchParams } from 'react-router';
import type { PackageDetails } from '../../../src/server/catalog/wire.ts';
import { useApi, useScope } from '../api/index.ts';
import { ErrorState, Loaded, Markdown, PageHeader, TextLink } from '../ui/index.ts';
import { YamlEditor } from '../values/yaml-editor.tsx';
import { MissingPackage, useIsMissing } from './missing-package.tsx';
import { PackageIcon } from './package-icon.tsx';
import { kindNames, packagePage, useNamed } from './package-id.ts';

export function Component() {
  const scope = useScope();
  const id = useNamed();
  const [params, setParams] = useSearchParams();
  const pathOf = (version?: string) =>
    scope.api(['catalog', 'package'], { namespace: scope.namespace, ...id, version });
  // The address follows a moment later, and Deploy may be pressed before it has.
  const [wanted, setWanted] = useState(params.get('version') ?? undefined);
  const choose = (version?: string) => {
    setWanted(version);
    setParams(version ? { version } : {}, { replace: true });
  };
  const details = useApi<PackageDetails>(pathOf(wanted), { placeholderData: keepPreviousData });
  const back = { to: scope.page('catalog'), label: 'Catalog' };
  const { data, error } = details;
  const isMissing = useIsMissing(details);

  if (!data || data.name !== id.name) {
    return (
      <>
        <PageHeader title={id.name} back={back} />
        {isMissing ? (
          <MissingPackage id={id} version={wanted} askAgain={details.refetch} />
        ) : (
          <Loaded from={{ ...details, data: undefined }}>{() => null}</Loaded>
        )}
        {error && wanted && (
          <Button mt="md" variant="default" onClick={() => choose()}>
            Look for any version
          </Button>
        )}
      </>
    );
  }
  const version = wanted ?? data.version;
  return (
    <>
      <PageHeader
        title={data.title}
        description={data.summary}
        back={back}
        icon={<PackageIcon item={data} size={60} />}
        badges={
          <>
            <Badge color={data.kind === 'helm' ? 'blue' : 'sea'}>{kindNames[data.kind]}</Badge>
            {data.deprecated && <Badge color="yellow">Deprecated</Badge>}
          </>
        }
        actions={
          <>
            <NativeSelect
              aria-label="Version"
              maw="14rem"
              data={data.versions}
              value={version}
              onChange={({ target }) => choose(target.value)}
            />
            <Button component={Link} to={packagePage(scope, 'deploy', id, wanted)}>
              Deploy
            </Button>
          </>
        }
      />
      <Grid gap="lg" align="flex-start" aria-busy={details.isPlaceholderData}>
        <Grid.Col span={{ base: 12, md: 8, xl: 9 }} miw={0}>
          {data.unreadable ? (
            <ErrorState title="The chart itself cannot be read" error={data.unreadable} onRetry={details.refetch} />
          ) : (
            <Reading details={data} />
          )}
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 4, xl: 3 }}>
          <Facts details={data} />
        </Grid.Col>
      </Grid>
    </>
  );
}

function Reading({ details: { readme, releaseNotes, defaultValues } }: { details: PackageDetails }) {
  const lacking = (what: string) => (
    <Text size="sm" c="dimmed" py="lg" ta="center">
      This version has no {what}.
    </Text>
  );
  return (
    <Card pt="xs" padding="lg">
      <Tabs defaultValue="readme" keepMounted={false}>
        <Tabs.List mb="md">
          <Tabs.Tab value="readme">README</Tabs.Tab>
          <Tabs.Tab value="notes">Release notes</Tabs.Tab>
          <Tabs.Tab value="values">Default values</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="readme">{readme ? <Markdown>{readme}</Markdown> : lacking('README')}</Tabs.Panel>
        <Tabs.Panel value="notes">
          {releaseNotes ? <Markdown>{releaseNotes}</Markdown> : lacking('release notes')}
        </Tabs.Panel>
        <Tabs.Panel value="values">
          {defaultValues ? <YamlEditor label="The default values" text={defaultValues} /> : lacking('default values')}
        </Tabs.Panel>
      </Tabs>
    </Card>
  );
}

function Facts({ details: { name, version, provenance, categories, facts, links } }: { details: PackageDetails }) {
  const { page, namespace } = useScope();
  const fact = (label: string, content: ReactNode, key = label) => (
    <div key={key}>
      <Text component="dt" size="xs" c="dimmed">
        {label}
      </Text>
      <Text component="dd" size="sm">
        {content}
      </Text>
    </div>
  );
  const repository = provenance && (
    <>
      <TextLink to={page('repositories')}>{provenance.name}</TextLink>
      {provenance.namespace === namespace ? `, in ${namespace}` : ', global'}
      <Text span display="block" size="xs" c="dimmed">
        {provenance.url}
      </Text>
    </>
  );
  return (
    <Card padding="lg">
      <Stack component="dl" gap="sm" m={0} style={{ overflowWrap: 'anywhere' }}>
        {fact('Name', name)}
        {fact('Version', version)}
        {facts.map(([label, value]) => fact(label, value))}
        {categories && fact('Categories', categories.join(', '))}
        {fact('Repository', repository ?? 'None: it was added by hand')}
        {links.map(([label, url]) =>
          fact(
            label,
            <Anchor href={url} target="_blank" rel="noopener noreferrer" inherit>
              {url.replace(/^\w+:\/\//, '')}
            </Anchor>,
            `${label} ${url}`,
          ),
        )}
      </Stack>
    </Card>
  );
}
