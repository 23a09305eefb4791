import { Alert, Anchor, Badge } from '@mantine/core';
import { useEffect, useRef, useState } from 'react';
import { useNavigate, useSearchParams } from 'react-router';
import type { PackageId } from '../../../src/server/catalog/wire.ts';
import type { DeployContext, Subject } from '../../../src/server/deploy-form/wire.ts';
import { useApi, useScope } from '../api/index.ts';
import { MissingPackage, useIsMissing } from '../catalog/missing-package.tsx';
import { PackageIcon } from '../catalog/package-icon.tsx';
import { packagePage, useNamed } from '../catalog/package-id.ts';
import { EmptyState, Loaded, PageHeader } from '../ui/index.ts';
import { firstDraft, requestOf, useDraft } from './draft.ts';
import { EditStep } from './edit-step.tsx';
import { ReviewStep } from './review-step.tsx';

const isPackage = (subject: Subject): subject is PackageId => subject.kind === 'carvel' || subject.kind === 'helm';

/** Installs a package, or upgrades an install. */
export function Component() {
  const scope = useScope();
  const { namespace } = scope;
  const subject = useNamed<Subject>();
  const path = namespace && scope.api(['deploy', 'context'], { namespace, ...subject });
  // An upgrade must start from the values as they are now.
  const context = useApi<DeployContext>(path, { gcTime: 0, refetchOnWindowFocus: false, refetchOnReconnect: false });
  const isMissing = useIsMissing(context);
  const back = isPackage(subject)
    ? { to: packagePage(scope, 'catalog', subject), label: context.data?.package.title ?? 'The package' }
    : { to: scope.page('installs', subject.kind, subject.name), label: subject.name };

  if (context.data) return <Deployment key={path} subject={subject} context={context.data} back={back} />;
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
  back: { to: string; label: string };
}

function Deployment({ subject, context, back }: Props) {
  const { cluster, namespace, page } = useScope();
  const navigate = useNavigate();
  const version = useSearchParams()[0].get('version');
  const { installed, package: offered } = context;
  const key = {
    subject,
    version,
    installed: installed && [cluster, namespace, installed.constraint, installed.values],
  };
  const { draft, change, isRestored, startOver, forget } = useDraft(key, () => firstDraft(context, version));
  const [step, setStep] = useState<'edit' | 'review'>();
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!step) return;
    top.current?.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }, [step]);

  return (
    <div ref={top} tabIndex={-1} style={{ outline: 'none' }}>
      <PageHeader
        title={installed ? `Upgrade ${subject.name}` : `Deploy ${offered.title}`}
        description={`${offered.name}, ${installed ? 'in' : 'into'} the namespace ${namespace} on ${cluster}`}
        icon={<PackageIcon item={offered} size={52} />}
        badges={<Badge color="gray">{step === 'review' ? 'Step 2 of 2: review' : 'Step 1 of 2: configure'}</Badge>}
        back={back}
      />
      {isRestored && !step && (
        <Alert color="blue" py="xs" mb="md">
          These are the edits that you left here.{' '}
          <Anchor component="button" type="button" inherit c="inherit" underline="always" onClick={startOver}>
            Start over
          </Anchor>
        </Alert>
      )}
      <div hidden={step === 'review'}>
        <EditStep {...{ subject, context, draft, change }} onReview={() => setStep('review')} />
      </div>
      {step === 'review' && (
        <ReviewStep
          subject={subject}
          request={requestOf(draft, context)}
          from={installed}
          onBack={() => setStep('edit')}
          onDeployed={({ kind, name }) => {
            forget();
            void navigate(page('installs', kind, name));
          }}
        />
      )}
    </div>
  );
}
