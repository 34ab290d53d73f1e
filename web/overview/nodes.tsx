import { type ReactNode, useId } from 'react';
import { adoptCommand, type NodeOverview } from '../../protocol/commands/index.js';
import { formatCost } from '../../protocol/format.js';
import type { Session } from '../../protocol/records/index.js';
import { describeHarness } from '../../protocol/harnesses.js';
import { oneLine, plural } from '../../protocol/text.js';
import { Pager, SearchBox, useAddress } from '../parts/address.js';
import { CommandButton } from '../parts/command-button.js';
import { Answer, Empty, Panel } from '../parts/layout.js';
import { Badge, ContextUse, Meter, RunBadge, RunLink } from '../parts/marks.js';
import { markOf } from '../parts/states.js';
import { Paragraph, whole } from '../parts/text.js';
import { useOverview } from './use-attention.js';

export function Nodes(): ReactNode {
  const { query } = useAddress();
  const overview = useOverview({ search: query.search, after: query.after });

  const search = <SearchBox name="search" label="Find nodes" placeholder="Node, project or status" />;
  return (
    <Panel title="Nodes" actions={search}>
      <Answer of={overview}>
        {({ nodes, counts }) => (
          <>
            {counts.nodes === 0 && (
              <Empty>
                No node has joined yet. <code>halctl node invite</code> prints the line to run on one.
              </Empty>
            )}
            {counts.nodes > 0 && nodes.items.length === 0 && (
              <Empty>No node matches. Try fewer letters.</Empty>
            )}
            {nodes.items.map((node) => (
              <NodeRow key={node.id} node={node} />
            ))}
            <Pager next={nodes.next}>
              {nodes.items.length} of {whole(counts.matchingNodes)} nodes
            </Pager>
          </>
        )}
      </Answer>
    </Panel>
  );
}

function NodeRow({ node }: { node: NodeOverview }): ReactNode {
  const { name, status, detail, draining, projects, runs, runCount, sessions, sessionCount } = node;
  const id = useId();
  const unlisted = runCount - runs.length + sessionCount - sessions.length;

  return (
    <article className="node" aria-labelledby={id}>
      <div>
        <div className="line">
          <h3 id={id}>{name}</h3>
          <Badge plain cell={markOf(status, draining ? `${status}, draining` : status)} />
        </div>
        {status !== 'offline' && <Load node={node} />}
      </div>
      <div>
        {detail && <Paragraph className="muted" text={detail} />}
        {runs.map((run) => (
          <div key={run.id} className="work">
            <RunLink run={run} />
            <RunBadge run={run} />
            <Task text={run.session?.currentTask ?? run.goal} />
            <Context session={run.session} />
            <span className="figure">{formatCost(run)}</span>
          </div>
        ))}
        {sessions.map((session) => (
          <OwnSession key={session.id} session={session} />
        ))}
        {unlisted > 0 && <p className="muted">And {whole(unlisted)} more.</p>}
        {runCount + sessionCount === 0 && (
          <p className="muted">
            {projects.length > 0
              ? `No live run on ${oneLine(projects.join(', '), 160)}.`
              : 'It has no project.'}
          </p>
        )}
      </div>
    </article>
  );
}

function Load({ node: { resources, runCount, maxRuns, harnesses } }: { node: NodeOverview }): ReactNode {
  return (
    <p className="line muted small">
      {resources && (
        <>
          <Meter share={resources.cpuPercent / 100}>CPU {Math.round(resources.cpuPercent)}%</Meter>
          <span>RAM {(resources.ramUsedMb / 1024).toFixed(1)} GB</span>
        </>
      )}
      <span>
        {plural(runCount, 'run')}
        {maxRuns !== null && `, ${plural(maxRuns, 'slot')}`}
      </span>
      <span>{harnesses.map(describeHarness).join(', ')}</span>
    </p>
  );
}

function Task({ text }: { text: string | null }): ReactNode {
  return <span className="task">{oneLine(text ?? '', 200)}</span>;
}

function Context({ session }: { session: Session | null }): ReactNode {
  return (
    <span className="context">
      <span className="muted small">Context</span> <ContextUse session={session} />
    </span>
  );
}

/** A session that a person began, and that Hal only watches. */
function OwnSession({ session }: { session: Session }): ReactNode {
  const { id, project, status, currentTask } = session;
  return (
    <div className="work">
      <span className="run-link">
        <bdi>{project}</bdi> <span className="id">no run</span>
      </span>
      <Badge cell={markOf(status)} />
      <Task text={currentTask} />
      <Context session={session} />
      <span className="figure">
        <CommandButton
          command={adoptCommand}
          input={{ target: id }}
          confirm={{
            title: 'Adopt this session?',
            text: 'Hal starts a run in it, and prompts it until its work is done.',
          }}
          done={(run) => `The session is now run ${run.id}.`}
        >
          Adopt
        </CommandButton>
      </span>
    </div>
  );
}
