import { Code, NativeSelect, Paper, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import type { SessionInfo } from '../../../src/server/wire.ts';
import { useScope } from '../api/index.ts';
import { Brand } from '../shell/brand.tsx';
import classes from './login.module.css';
import { Refusal, SignIn } from './sign-in.tsx';

/** The frame of a page for those who are not in yet. */
export function Doorway({ title, children }: { title: string; children: ReactNode }) {
  useDocumentTitle(`${title} · Strake`);
  return (
    <main className={classes.doorway}>
      <Brand />
      <Paper p="xl" radius="lg" shadow="xl" w="100%" maw={440}>
        <Stack>
          <Title order={1}>{title}</Title>
          {children}
        </Stack>
      </Paper>
    </main>
  );
}

export function LoginPage({ session: { auth, clusters } }: { session: SessionInfo }) {
  const [chosen, choose] = useState(useScope().cluster);
  const navigate = useNavigate();
  const cluster = clusters.find(({ name }) => name === chosen) ?? clusters[0];
  return (
    <Doorway title="Sign in">
      <Refusal />
      {auth === 'local' || !cluster ? (
        <Text size="sm">
          Open the newest link in the terminal where <Code>strake dashboard</Code> runs. Each link works once, and
          another is printed when it has been used.
        </Text>
      ) : (
        <>
          <Text size="sm" c="dimmed">
            You work with your own identity, so you can do here just what your clusters allow you.
          </Text>
          {clusters.length > 1 && clusters.some(({ login }) => login === 'token') && (
            <NativeSelect
              label="Cluster"
              data={clusters.map(({ name }) => name)}
              value={cluster.name}
              onChange={(event) => {
                choose(event.currentTarget.value);
                // The page that was asked for is another cluster's.
                void navigate('/', { replace: true });
              }}
            />
          )}
          <SignIn key={cluster.name} cluster={cluster} />
        </>
      )}
    </Doorway>
  );
}
