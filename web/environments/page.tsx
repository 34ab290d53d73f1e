import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { envStatusCommand } from '../../protocol/commands/index.js';
import { type CheckItem, EnvCheck } from '../../protocol/environment/report.js';
import { useAnswer } from '../api/queries.js';
import { Choices, Pager, useAddress } from '../parts/address.js';
import { Answer, Empty, Page, Panel, Scroller } from '../parts/layout.js';
import { Badge } from '../parts/marks.js';
import { markOf } from '../parts/states.js';
import { Table } from '../parts/table.js';
import { CHECK_COLUMNS, ENVIRONMENT_FRESHNESS, Site } from './site.js';

const A_PAGE = 100;

export function EnvironmentsPage(): ReactNode {
  const { query, linkTo } = useAddress();
  const { node, project, after } = query;
  const status = EnvCheck.shape.status.safeParse(query.status).data;
  const answer = useAnswer(envStatusCommand, { status, after, limit: A_PAGE }, ENVIRONMENT_FRESHNESS);
  const options = [undefined, ...EnvCheck.shape.status.options].map((name) => ({
    label: name ?? 'all',
    href: linkTo({ status: name, after: undefined }),
    isChosen: name === status,
  }));

  return (
    <Page title="Environments">
      <Panel title="Nodes by projects" actions={<Choices label="Status" options={options} />}>
        <Answer of={answer}>
          {({ items, next }) => (
            <>
              {items.length > 0 ? <Matrix checks={items} /> : <NoChecks status={status} />}
              <Pager next={next} />
            </>
          )}
        </Answer>
      </Panel>
      {node !== undefined && project !== undefined ? (
        <Site key={`${node}/${project}`} node={node} project={project} />
      ) : (
        <Failing checks={answer.data?.items ?? []} />
      )}
    </Page>
  );
}

function NoChecks({ status }: { status: string | undefined }): ReactNode {
  if (status) return <Empty>No environment is {status}. Choose "all" to see the others.</Empty>;
  return (
    <Empty>
      No environment has been checked. Say in <code>env-manifest.json</code> what your projects need, and each
      node checks itself.
    </Empty>
  );
}

function Matrix({ checks }: { checks: EnvCheck[] }): ReactNode {
  const projects = [...new Set(checks.map(({ project }) => project))].toSorted();
  const nodes = [...new Set(checks.map(({ node }) => node))];
  return (
    <Scroller label="Status of each project on each node">
      <table className="matrix">
        <thead>
          <tr>
            <th scope="col">Node</th>
            {projects.map((project) => (
              <th key={project} scope="col">
                {project}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {nodes.map((node) => {
            const own = checks.filter((check) => check.node === node);
            return (
              <tr key={node}>
                <th scope="row">{node}</th>
                {projects.map((project) => (
                  <Cell key={project} check={own.find((check) => check.project === project)} />
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </Scroller>
  );
}

function Cell({ check }: { check: EnvCheck | undefined }): ReactNode {
  const { query, linkTo } = useAddress();
  if (!check)
    return (
      <td>
        <span className="unseen">not there</span>
      </td>
    );
  const { node, project, status } = check;
  const isChosen = query.node === node && query.project === project;
  return (
    <td>
      <Link href={linkTo({ node, project })} aria-current={isChosen ? 'true' : undefined}>
        <Badge cell={markOf(status)} />
        <span className="unseen">
          : {project} on {node}
        </span>
      </Link>
    </td>
  );
}

function Failing({ checks }: { checks: EnvCheck[] }): ReactNode {
  const { linkTo } = useAddress();
  const rows = checks.flatMap(({ node, project, checks: items }) =>
    items.flatMap((item, index) => (item.status === 'pass' ? [] : { ...item, node, project, index })),
  );
  if (checks.length === 0) return null;

  const where = {
    title: 'Where',
    cell: ({ node, project }: CheckItem & { node: string; project: string }) => (
      <Link href={linkTo({ node, project })}>
        {project} on {node}
      </Link>
    ),
  };
  return (
    <Panel title="Failing checks">
      {rows.length > 0 ? (
        <Table
          columns={[where, ...CHECK_COLUMNS]}
          rows={rows}
          keyOf={({ node, project, index }) => JSON.stringify([node, project, index])}
        />
      ) : (
        <Empty>Every check of these environments passes. Choose one above to see its checks.</Empty>
      )}
    </Panel>
  );
}
