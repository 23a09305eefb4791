import { Anchor, NativeSelect, SimpleGrid, TextInput } from '@mantine/core';
import { useId } from 'react';
import type { Approval, DeployContext } from '../../../src/server/deploy-form/wire.ts';
import { choiceOf, type Draft, isDirect } from './draft.ts';
import { type Policy, policies } from './policy.ts';

interface Props {
  context: DeployContext;
  draft: Draft;
  change(part: Partial<Draft>): void;
}

/** Hints go below their inputs, which then line up whatever is said about them. */
const below = {
  inputWrapperOrder: ['label', 'input', 'description', 'error'] satisfies (
    | 'label'
    | 'input'
    | 'description'
    | 'error'
  )[],
};

export function Settings(props: Props & { resolved?: string; constraintError?: string; nameError?: string }) {
  const { context, draft, change, resolved, constraintError, nameError } = props;
  const { installed, direct, versions, package: offered } = context;
  const { version, policy, constraint } = draft;
  const choose = (version: string, policy: Policy) => change(choiceOf(draft, version, policy));
  const label = (one: string) => (one === installed?.version ? `${one} (installed)` : one);
  const isNewer =
    installed && policy !== 'custom' && versions.indexOf(offered.version) < versions.indexOf(resolved ?? '');
  const outcome = resolved && `Now, that is ${resolved}.`;
  return (
    <SimpleGrid cols={{ base: 1, xs: 2, lg: 4 }} verticalSpacing="sm">
      {!installed && (
        <TextInput
          {...below}
          label="Name"
          required
          error={nameError}
          autoComplete="off"
          value={draft.name}
          onChange={({ target }) => change({ name: target.value })}
        />
      )}
      {versions.length > 0 && policy !== 'custom' ? (
        <NativeSelect
          {...below}
          label="Version"
          data={[...new Set([...versions, version])].map((value) => ({ value, label: label(value) }))}
          value={version}
          error={constraintError}
          description={
            isNewer ? (
              <Anchor component="button" type="button" inherit onClick={() => choose(offered.version, policy)}>
                Choose the latest, {offered.version}
              </Anchor>
            ) : undefined
          }
          onChange={({ target }) => choose(target.value, policy)}
        />
      ) : (
        <TextInput
          {...below}
          label="Version constraint"
          required={versions.length > 0}
          placeholder=">=1.2.0 <2.0.0"
          value={constraint}
          description={outcome}
          error={constraintError}
          onChange={({ target }) => change({ constraint: target.value })}
        />
      )}
      {versions.length > 0 && !isDirect(draft, context) && (
        <NativeSelect
          {...below}
          label="Upgrade policy"
          data={Object.entries(policies).map(([value, label]) => ({ value, label }))}
          value={policy}
          description={
            policy === 'exact' || policy === 'custom' ? undefined : `The highest of ${constraint}. ${outcome ?? ''}`
          }
          onChange={({ target }) => choose(version, target.value as Policy)}
        />
      )}
      {offered.kind === 'carvel' &&
        !isDirect(draft, context) &&
        (policy !== 'exact' || draft.approval === 'Manual') && (
          <NativeSelect
            {...below}
            label="New versions"
            data={[
              { value: 'Automatic', label: 'Are installed at once' },
              { value: 'Manual', label: 'Wait for approval' },
            ]}
            value={draft.approval}
            onChange={({ target }) => change({ approval: target.value as Approval })}
          />
        )}
      {!direct && (!installed || installed.serviceAccount) && <Account {...props} />}
    </SimpleGrid>
  );
}

function Account({ context, draft, change }: Props) {
  const { installed, mayMakeAccount, mayDoWithoutAccount, serviceAccounts = [] } = context;
  const listId = useId();
  const own = installed ? `Keep ${installed.serviceAccount}` : 'A new one';
  // Without an account nothing follows later versions.
  const choose = (account: Draft['account']) =>
    change({ account, ...(account === 'none' && { policy: 'exact', constraint: draft.version }) });
  const isOwn = draft.account === 'own';
  const hint = mayMakeAccount ? 'With just the rights it needs.' : 'You may not make accounts and roles here.';
  return (
    <>
      <NativeSelect
        {...below}
        label="Service account"
        description={!installed && (isOwn || !mayMakeAccount) ? hint : undefined}
        data={[
          { value: 'own', label: own, disabled: !installed && !mayMakeAccount },
          { value: 'other', label: 'One that exists' },
          ...(mayDoWithoutAccount ? [{ value: 'none', label: 'None: use my own rights' }] : []),
        ]}
        value={draft.account}
        onChange={({ target }) => choose(target.value as Draft['account'])}
      />
      {draft.account === 'other' && (
        <>
          <TextInput
            {...below}
            label="Account name"
            description="The package is deployed with this account's rights."
            required
            autoComplete="off"
            pattern="[a-z0-9][\-a-z0-9.]{0,252}"
            error={
              /^([a-z\d][-a-z\d.]{0,252})?$/.test(draft.accountName)
                ? undefined
                : 'Use lower-case letters, digits, hyphens and dots.'
            }
            list={listId}
            value={draft.accountName}
            onChange={({ target }) => change({ accountName: target.value })}
          />
          <datalist id={listId}>
            {serviceAccounts.map((name) => (
              <option key={name} value={name} />
            ))}
          </datalist>
        </>
      )}
    </>
  );
}
