// The parts that all pages share.
export { ClusterName } from './cluster-name.tsx';
export { ConfirmDialog } from './confirm-dialog.tsx';
export { Diff } from './diff.tsx';
export { ConsentBox, Findings, isConfirmable, Obstacles } from './findings.tsx';
export { HealthBadge, type HealthState, healthLooks } from './health-badge.tsx';
export { Icon, type IconName } from './icon.tsx';
export { Markdown } from './markdown.tsx';
export { Clock, OldData, OutageNotice, useOutage } from './old-data.tsx';
export { PageHeader } from './page-header.tsx';
export { ResourceChanges } from './resource-changes.tsx';
export { SearchBox } from './search-box.tsx';
export { shortNameOf } from './short-name.ts';
export { ActionFailure, EmptyState, ErrorState, Loaded, LoadingState } from './states.tsx';
export { counted, sentence } from './text.ts';
export { TextLink } from './text-link.tsx';
export { useFilter } from './use-filter.ts';
export { useFocusBack } from './use-focus-back.ts';
export { VirtualList } from './virtual-list.tsx';
