import type { ReactNode } from 'react';
import type { Alert, Run } from '../../protocol/records/index.js';
import { ApprovalList } from '../approvals/card.js';
import { useApprovals } from '../approvals/use-approvals.js';
import { useAddress } from '../parts/address.js';
import { Answer, Empty, Panel, Problem } from '../parts/layout.js';
import { Badge, RunBadge, RunLink } from '../parts/marks.js';
import { Age, Paragraph } from '../parts/text.js';
import { InjectBox, KillButton, ResumeButton } from '../runs/controls.js';
import { RunDetail } from '../runs/detail.js';
import { useAttention } from './use-attention.js';

export function NeedsPerson(): ReactNode {
  const attention = useAttention();
  // A link from a chat names an approval. It comes first, and is shown also when it has been decided.
  const { approval: id } = useAddress().query;
  const linked = useApprovals({ id }, id !== undefined);
  const first = id === undefined ? [] : (linked.data?.items ?? []);

  return (
    <Panel title="Needs a person">
      {id !== undefined && linked.error && <Problem error={linked.error} />}
      <Answer of={attention}>
        {({ approvals, runs, alerts, count, isCut }) => (
          <>
            <ApprovalList approvals={[...first, ...approvals.filter((other) => other.id !== first[0]?.id)]} />
            {runs.map((run) => (
              <WaitingRun key={run.id} run={run} />
            ))}
            {alerts.map((alert) => (
              <RaisedAlert key={alert.cause} alert={alert} />
            ))}
            {isCut && <Empty>These are the oldest. More follow as you answer them.</Empty>}
            {count === 0 && !isCut && (
              <Empty>Nothing needs you. Approvals, waiting runs and alerts will appear here.</Empty>
            )}
          </>
        )}
      </Answer>
    </Panel>
  );
}

function WaitingRun({ run }: { run: Run }): ReactNode {
  return (
    <article className="item" aria-label={`Run ${run.id}`}>
      <p className="line">
        <RunBadge run={run} />
        <RunLink run={run} />
        <span className="muted">
          on <bdi>{run.node}</bdi>
        </span>
      </p>
      <p className="prose">
        <RunDetail run={run} />
      </p>
      <div className="line">
        <ResumeButton run={run} />
        <KillButton run={run} />
        <InjectBox run={run} rows={1} />
      </div>
    </article>
  );
}

function RaisedAlert({ alert: { message, hint, raisedAt } }: { alert: Alert }): ReactNode {
  return (
    <article className="item" aria-label="Alert">
      <p className="line">
        <Badge cell={{ text: 'Alert', tone: 'bad' }} />
        <span className="muted">
          <Age of={raisedAt} />
        </span>
      </p>
      <Paragraph className="prose" text={`${message} ${hint}`} />
    </article>
  );
}
