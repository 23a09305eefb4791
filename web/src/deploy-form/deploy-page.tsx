import { Alert, Anchor, Badge } from '@mantine/core';
import { useDidUpdate } from '@mantine/hooks';
import { useRef, useState } from 'react';
import { useLocation, useNavigate } from 'react-router';
import type { PackageId } from '../../../src/server/catalog/wire.ts';
import type { DeployContext, Subject } from '../../../src/server/deploy-form/wire.ts';
import { useApi, useScope } from '../api/index.ts';
import { MissingPackage, useIsMissing } from '../catalog/missing-package.tsx';
import { PackageIcon } from '../catalog/package-icon.tsx';
import { packagePage, useNamed } from '../catalog/package-id.ts';
import { EmptyState, Loaded, PageHeader } from '../ui/index.ts';
import { type Draft, requestOf } from './draft.ts';
import { EditStep, type Refresh } from './edit-step.tsx';
import { ReviewStep } from './review-step.tsx';
import { useDraft } from './use-draft.ts';

const isPackage = (subject: Subject): subject is PackageId => subject.kind === 'carvel' || subject.kind === 'helm';

/** Installs a package, or upgrades an install. */
export function Component() {
  const scope = useScope();
  const { namespace } = scope;
  const subject = useNamed<Subject>();
  const path = namespace && scope.api(['deploy', 'context'], { namespace, ...subject });
  // An upgrade must start from the values as they are now.
  const context = useApi<DeployContext>(path, { gcTime: 0 });
  const isMissing = useIsMissing(context);
  const back = isPackage(subject)
    ? { to: packagePage(scope, 'catalog', subject), label: context.data?.package.title ?? 'The package' }
    : { to: scope.page('installs', subject.kind, subject.name), label: subject.name };

  if (context.data)
    return <Deployment key={path} subject={subject} context={context.data} refresh={context} back={back} />;
  return (
    <>
      <PageHeader title={`${isPackage(subject) ? 'Deploy' : 'Upgrade'} ${subject.name}`} back={back} />
      {!namespace ? (
        <EmptyState icon="folder" title="Choose a namespace">
          An install lives in one namespace. Choose it above, and this page goes on.
        </EmptyState>
      ) : isMissing && isPackage(subject) ? (
        <MissingPackage id={subject} askAgain={context.refetch} />
      ) : (
        <Loaded from={context}>{() => null}</Loaded>
      )}
    </>
  );
}

interface Props {
  subject: Subject;
  context: DeployContext;
  refresh: Refresh;
  back: { to: string; label: string };
}

function Deployment({ subject, context, refresh, back }: Props) {
  const scope = useScope();
  const { cluster, namespace, page } = scope;
  const navigate = useNavigate();
  const { search, state } = useLocation();
  const { installed, package: offered } = context;
  const { draft, change, isRestored, isOvertaken, startOver, forget } = useDraft(subject, context);
  // The review has an entry in the browser's history, so that Back leads to the form. Only a checked draft gets there.
  const [checked, setChecked] = useState<{ draft: Draft; at: number; from?: string }>();
  const reviewed = state?.checkedAt === checked?.at ? checked?.draft : undefined;
  const isReview = reviewed !== undefined;
  const top = useRef<HTMLDivElement>(null);
  useDidUpdate(() => {
    top.current?.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }, [isReview]);
  const startOverLink = (
    <Anchor component="button" type="button" inherit c="inherit" underline="always" onClick={startOver}>
      Start over
    </Anchor>
  );

  return (
    <div ref={top} tabIndex={-1} style={{ outline: 'none' }}>
      <PageHeader
        title={installed ? `Upgrade ${subject.name}` : `Deploy ${offered.title}`}
        description={`${offered.name}, ${installed ? 'in' : 'into'} the namespace ${namespace} on ${cluster}`}
        icon={<PackageIcon item={offered} size={52} />}
        badges={<Badge color="gray">{isReview ? 'Step 2 of 2: review' : 'Step 1 of 2: configure'}</Badge>}
        back={isPackage(subject) ? { ...back, to: packagePage(scope, 'catalog', subject, draft.version) } : back}
      />
      {isReview && !isOvertaken && checked?.from !== installed?.values && (
        <Alert color="yellow" py="xs" mb="md">
          The values of {subject.name} were changed after you left the form. This would undo that change: go back to the
          form to keep it.
        </Alert>
      )}
      {isOvertaken ? (
        <Alert color="yellow" py="xs" mb="md">
          The values of {subject.name} were changed after you began to edit them. Yours would replace that change.{' '}
          {!isReview && startOverLink}
        </Alert>
      ) : (
        isRestored &&
        !isReview && (
          <Alert color="blue" py="xs" mb="md">
            These are the edits that you left here. {startOverLink}
          </Alert>
        )
      )}
      <div hidden={isReview}>
        <EditStep
          {...{ subject, context, refresh, draft }}
          change={(part) => {
            setChecked(undefined);
            change(part);
          }}
          onReview={() => {
            const at = Date.now();
            setChecked({ draft, at, from: installed?.values });
            void navigate({ search }, { state: { checkedAt: at } });
          }}
        />
      </div>
      {reviewed && (
        <ReviewStep
          subject={subject}
          request={requestOf(reviewed, context)}
          from={installed}
          onBack={() => navigate(-1)}
          onRefused={refresh.refetch}
          onDeployed={({ kind, name }) => {
            forget();
            return navigate(page('installs', kind, name), { replace: true });
          }}
        />
      )}
    </div>
  );
}
