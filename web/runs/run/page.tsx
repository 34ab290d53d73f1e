import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { noticesOf, runCommand, transcriptCommand } from '../../../protocol/commands/index.js';
import { formatCost, formatUsd, shortCommit } from '../../../protocol/format.js';
import { PAGES, withQuery } from '../../../protocol/http/dashboard.js';
import { isFinal, type Run } from '../../../protocol/records/index.js';
import { replaceControlCharacters } from '../../../protocol/text.js';
import { DELEGATING, USAGE_LIMIT } from '../../../protocol/temporal/index.js';
import { useMay } from '../../api/actor.js';
import { useAnswer } from '../../api/queries.js';
import { ApprovalList } from '../../approvals/card.js';
import { useApprovals } from '../../approvals/use-approvals.js';
import { Choices } from '../../parts/address.js';
import { Answer, Empty, Facts, Page, Panel, Scroller } from '../../parts/layout.js';
import { RunBadge, WorkflowLink } from '../../parts/marks.js';
import { Age, Paragraph } from '../../parts/text.js';
import { InjectBox, RunControls } from '../controls.js';
import { RunDetail } from '../detail.js';
import { Report } from './report.js';
import { Changes, Checks } from './results.js';
import { FoundSecrets } from './secrets.js';
import { Delegations } from './delegations.js';
import { Timeline } from './timeline.js';
import { Transcript } from './transcript.js';

const TABS = { transcript: 'Transcript', diff: 'Diff', checks: 'Checks', report: 'Report' };

export function RunPage({ id, tab }: { id: string; tab: string | undefined }): ReactNode {
  const answer = useAnswer(
    runCommand,
    { id },
    {
      concerns: ({ runId, type }) => runId === id || type.startsWith('approval.'),
      restMs: 200,
      pollMs: 5000,
    },
  );
  const run = answer.data;

  return (
    <Page
      title={run ? `Run ${id} on ${run.project}` : `Run ${id}`}
      beside={run && <RunBadge run={run} />}
      actions={run ? <RunControls run={run} /> : <Link href="/runs">All runs</Link>}
    >
      <Answer of={answer}>
        {(shown) => (
          <>
            <Summary run={shown} />
            <OwnApprovals run={shown} />
            <Delegations run={shown} />
            <div className="split">
              <Work run={shown} tab={tab} />
              <Timeline run={shown} />
            </div>
          </>
        )}
      </Answer>
    </Page>
  );
}

function Summary({ run }: { run: Run }): ReactNode {
  const { goal, summary, result, detail, budgetUsd, parentId, planId, temporalUrl } = run;
  return (
    <div className="panel padded stack">
      {detail && run.reason !== 'approval' && (
        <p
          className={`note prose ${run.reason === DELEGATING || run.reason === USAGE_LIMIT ? '' : 'attention'}`}
        >
          <RunDetail run={run} />
        </p>
      )}
      {run.cautions.map((caution) => (
        <p key={caution} className="note attention prose">
          <strong>Caution:</strong> {replaceControlCharacters(caution)}
        </p>
      ))}
      {noticesOf(run).map((notice) => (
        <Paragraph key={notice} className="note attention prose" text={notice} />
      ))}
      <Facts
        className="facts long"
        facts={{
          Goal: <LongText label="Goal" text={goal ?? 'To continue what .context/ describes.'} />,
          Summary: summary && !result && <LongText label="Summary" text={summary} />,
          [isFinal(run.state) ? 'Result' : 'Last said']: result && <LongText label="Result" text={result} />,
        }}
      />
      <Facts
        facts={{
          Project: <Link href={withQuery('/runs', { project: run.project })}>{run.project}</Link>,
          Node: <Link href={PAGES.node(run.node)}>{run.node}</Link>,
          Role: run.role,
          'For run': parentId && <Link href={PAGES.run(parentId)}>{parentId}</Link>,
          Plan: planId && <Link href={PAGES.plan(planId)}>{planId}</Link>,
          Harness: run.harness,
          Model: run.model,
          Cost: formatCost(run) + (budgetUsd === null ? '' : ` of ${formatUsd(budgetUsd)}`),
          Verify: run.verify && <code>{run.verify}</code>,
          Base: run.base,
          Branch: run.branch,
          Worktree: run.worktree && <code>{run.worktree}</code>,
          Commit: run.commit && <code>{shortCommit(run.commit)}</code>,
          Started: <Age of={run.createdAt} />,
          Ended: run.endedAt && <Age of={run.endedAt} />,
          Workflow: temporalUrl && <WorkflowLink url={temporalUrl} />,
        }}
      />
    </div>
  );
}

/** A goal may be a whole specification, which would push the rest of the page out of sight. */
function LongText({ label, text }: { label: string; text: string }): ReactNode {
  if (text.length < 600 && text.split('\n').length < 8) return text;
  return (
    <Scroller label={label} className="excerpt">
      {text}
    </Scroller>
  );
}

/** Its own, and those that hold it with others: a shared budget, or an install on its node. */
function OwnApprovals({ run }: { run: Run }): ReactNode {
  const { id, node, state, reason, approvalIds } = run;
  // A run that is done can still have a result that waits to be passed on.
  const mayHaveAny = !isFinal(state) || state === 'done';
  const pending = useApprovals(reason === 'budget' ? { limit: 1000 } : { node, limit: 1000 }, mayHaveAny);
  const own = pending.data?.items.filter(
    (approval) => approval.runId === id || approvalIds.includes(approval.id),
  );
  if (!mayHaveAny || !own?.length) return null;
  return (
    <Panel title="Needs a person">
      <ApprovalList approvals={own} />
    </Panel>
  );
}

function Work({ run, tab }: { run: Run; tab: string | undefined }): ReactNode {
  const mayRead = useMay(transcriptCommand);
  const chosen = tab ?? (mayRead ? 'transcript' : 'checks');
  const options = Object.entries(TABS)
    .filter(([name]) => mayRead || name === 'checks' || name === 'report')
    .map(([name, label]) => ({ label, href: `${PAGES.run(run.id)}/${name}`, isChosen: name === chosen }));

  return (
    <section className="panel" aria-label="Work">
      <div className="heading">
        <Choices label="Views of the run" options={options} />
      </div>
      {!options.some(({ isChosen }) => isChosen) && (
        <Empty>{chosen in TABS ? `It takes an operator to read a ${chosen}.` : 'Choose a view above.'}</Empty>
      )}
      {mayRead && chosen === 'transcript' && <Transcript run={run} />}
      {mayRead && chosen === 'diff' && <Changes run={run} />}
      {chosen === 'checks' && <FoundSecrets run={run} />}
      {chosen === 'checks' && <Checks run={run} />}
      {chosen === 'report' && <Report run={run} />}
      <InjectBox run={run} rows={2} />
    </section>
  );
}
