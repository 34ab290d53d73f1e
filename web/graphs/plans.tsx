import type { ReactNode } from 'react';
import { Link } from 'wouter';
import {
  planCancelCommand,
  planListCommand,
  planRetryCommand,
  planShowCommand,
  progressOf,
  taskStateCell,
} from '../../protocol/commands/index.js';
import { PAGES } from '../../protocol/http/dashboard.js';
import type { Plan, Task } from '../../protocol/records/plans.js';
import type { Event } from '../../protocol/records/index.js';
import { useAnswer } from '../api/queries.js';
import { Pager, useAddress } from '../parts/address.js';
import { CommandButton } from '../parts/command-button.js';
import { Answer, Empty, Facts, Page, Panel } from '../parts/layout.js';
import { Badge, WorkflowLink } from '../parts/marks.js';
import { type Mark, markOf, markOfCell } from '../parts/states.js';
import { type Column, Table } from '../parts/table.js';
import { Age, Paragraph } from '../parts/text.js';
import { Graph } from './graph.js';

const FRESHNESS = { concerns: ({ type }: Event) => /^(run|plan)\./.test(type) };

const COLUMNS: Column<Plan>[] = [
  { title: 'Plan', cell: ({ id }) => <Link href={PAGES.plan(id)}>{id}</Link> },
  { title: 'State', cell: ({ state }) => <Badge cell={markOf(state)} /> },
  { title: 'Branch', fit: 'wide', cell: ({ branch }) => branch },
  { title: 'Tasks', fit: 'figure', cell: progressOf },
  { title: 'Started', fit: 'figure', cell: ({ createdAt }) => <Age of={createdAt} /> },
];

/** A killed task holds up its plan, so it is no quieter than a failed one. */
function markOfTask(task: Task): Mark {
  const state = task.runState ?? task.state;
  return markOfCell(state === 'killed' ? 'failed' : state, taskStateCell(task));
}

export function Plans(): ReactNode {
  const answer = useAnswer(planListCommand, { after: useAddress().query.after, limit: 10 }, FRESHNESS);
  return (
    <Panel title="Plans">
      <Answer of={answer}>
        {({ items, next }) => (
          <>
            {items.length > 0 ? (
              <Table columns={COLUMNS} rows={items} keyOf={({ id }) => id} />
            ) : (
              <Empty>
                No plans yet. <code>halctl plan run FILE</code> starts a graph of tasks.
              </Empty>
            )}
            <Pager next={next} />
          </>
        )}
      </Answer>
    </Panel>
  );
}

export function PlanPage({ id }: { id: string }): ReactNode {
  const answer = useAnswer(planShowCommand, { id }, FRESHNESS);
  const state = answer.data?.state;
  return (
    <Page
      title={`Plan ${id}`}
      beside={state && <Badge cell={markOf(state)} />}
      actions={
        <>
          <Link href="/graphs">All graphs</Link>
          {(state === 'failed' || state === 'cancelled') && (
            <CommandButton
              command={planRetryCommand}
              input={{ id }}
              look="primary"
              done={() => `Plan ${id} goes on.`}
            >
              Retry
            </CommandButton>
          )}
          {state === 'running' && (
            <CommandButton
              command={planCancelCommand}
              input={{ id }}
              look="danger"
              confirm={{
                title: `Cancel plan ${id}?`,
                text: 'Its live runs are killed, and no more start. What is merged stays.',
              }}
            >
              Cancel the plan
            </CommandButton>
          )}
        </>
      }
    >
      <Answer of={answer}>{(plan) => <Tasks plan={plan} />}</Answer>
    </Page>
  );
}

function Tasks({ plan }: { plan: Plan }): ReactNode {
  const { tasks, parentId, branch, createdAt, temporalUrl } = plan;
  const { query, linkTo } = useAddress();
  const chosen = tasks.find(({ id }) => id === query.task);
  const vertices = tasks.map((task) => ({
    id: task.id,
    parents: task.dependencies,
    mark: markOfTask(task),
    href: linkTo({ task: task.id }),
    isChosen: task === chosen,
  }));

  return (
    <>
      <div className="panel padded stack">
        <Facts
          facts={{
            Tasks: progressOf(plan),
            Branch: branch,
            'For run': parentId && <Link href={PAGES.run(parentId)}>{parentId}</Link>,
            Started: <Age of={createdAt} />,
            Workflow: temporalUrl && <WorkflowLink url={temporalUrl} />,
          }}
        />
      </div>
      <div className={chosen && 'split'}>
        <Panel title="Tasks" beside={<span className="muted">Choose one to see more.</span>}>
          <Graph label="Graph of tasks" vertices={vertices} />
        </Panel>
        {chosen && <TaskPanel key={chosen.id} task={chosen} />}
      </div>
    </>
  );
}

function TaskPanel({ task }: { task: Task }): ReactNode {
  const { id, project, node, dependencies, runId, detail } = task;
  const close = <Link href={useAddress().linkTo({ task: undefined })}>Close</Link>;
  return (
    <Panel title={id} beside={<Badge cell={markOfTask(task)} />} actions={close} arrives>
      <div className="item">
        {detail && <Paragraph className="prose" text={detail} />}
        <Facts
          facts={{
            Run: runId && <Link href={PAGES.run(runId)}>{runId}</Link>,
            Project: project,
            Node: node,
            After: dependencies.join(', '),
          }}
        />
      </div>
    </Panel>
  );
}
