import { Anchor, type AnchorProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';

/** A link within a sentence, which colour alone would not set apart. */
export function TextLink(props: AnchorProps & { to: string; target?: '_blank'; children: ReactNode }) {
  return <Anchor component={Link} inherit underline="always" {...props} />;
}
