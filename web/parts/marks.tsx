import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Tone } from '../../protocol/cards.js';
import { formatCount, UNKNOWN } from '../../protocol/format.js';
import { PAGES } from '../../protocol/http/dashboard.js';
import type { Run, Session } from '../../protocol/records/index.js';
import { type Mark, runMark } from './states.js';

export function Badge({ cell: { text, tone }, plain }: { cell: Mark; plain?: boolean }): ReactNode {
  return <span className={`badge ${tone} ${plain ? 'plain' : ''}`}>{text}</span>;
}

export function RunBadge({ run }: { run: Run }): ReactNode {
  return <Badge cell={runMark(run)} />;
}

export function RunLink({ run: { id, project } }: { run: Pick<Run, 'id' | 'project'> }): ReactNode {
  return (
    <Link href={PAGES.run(id)} className="run-link">
      <bdi>{project}</bdi> <span className="id">{id}</span>
    </Link>
  );
}

function toneOfShare(share: number): Tone | 'active' {
  if (share >= 1) return 'bad';
  return share >= 0.8 ? 'attention' : 'active';
}

/** The text beside it says the same, so it is hidden from screen readers. */
export function Meter({ share, children }: { share: number; children?: ReactNode }): ReactNode {
  return (
    <span className="meter">
      <span className={`track ${toneOfShare(share)}`} aria-hidden>
        <span style={{ width: `${Math.min(100, share * 100)}%` }} />
      </span>
      {children}
    </span>
  );
}

export function ContextUse({ session }: { session: Session | null | undefined }): ReactNode {
  if (typeof session?.contextTokens !== 'number') return <span className="muted">{UNKNOWN}</span>;
  const { contextTokens, contextLimit } = session;
  if (!contextLimit) return `${formatCount(contextTokens)} tokens`;
  const share = contextTokens / contextLimit;
  return <Meter share={share}>{Math.round(100 * share)}%</Meter>;
}

export function WorkflowLink({ url }: { url: string | null }): ReactNode {
  if (url === null) return null;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      Open in the Temporal UI
    </a>
  );
}
