import type { ReactNode } from 'react';
import { Link } from 'wouter';
import {
  agentMdDiffCommand,
  envCheckCommand,
  envProvisionCommand,
  envStatusCommand,
} from '../../protocol/commands/index.js';
import { AGENT_MD } from '../../protocol/environment/names.js';
import type { SiteResults, Provisioned } from '../../protocol/environment/operations.js';
import { type CheckItem, describeFix, type EnvCheck } from '../../protocol/environment/report.js';
import type { Event } from '../../protocol/records/index.js';
import { useAnswer } from '../api/queries.js';
import { ApprovalList } from '../approvals/card.js';
import { useApprovals } from '../approvals/use-approvals.js';
import { useAddress } from '../parts/address.js';
import { CommandButton } from '../parts/command-button.js';
import { Answer, Empty, Panel } from '../parts/layout.js';
import { Badge } from '../parts/marks.js';
import { Patch } from '../parts/patch.js';
import { markOf } from '../parts/states.js';
import { type Column, Table } from '../parts/table.js';
import { Age, Verbatim } from '../parts/text.js';

interface Place {
  node: string;
  project: string;
}

export const ENVIRONMENT_FRESHNESS = {
  concerns: ({ type }: Event): boolean => /^(env|agent-md|node)\./.test(type),
};

export const CHECK_COLUMNS: Column<CheckItem>[] = [
  { title: 'Check', cell: ({ name }) => <strong>{name}</strong> },
  { title: 'Status', cell: ({ status }) => <Badge cell={markOf(status)} /> },
  { title: 'Kind', fit: 'optional', cell: ({ category }) => category.replaceAll('_', ' ') },
  { title: 'Expected', fit: 'wide', cell: ({ expected }) => expected },
  { title: 'Found', fit: 'wide', cell: ({ actual }) => actual },
];

const WORST_FIRST = ['fail', 'warn', 'pass'];

/** One project on one node. */
export function Site(place: Place): ReactNode {
  const answer = useAnswer(envStatusCommand, place, ENVIRONMENT_FRESHNESS);
  const check = answer.data?.items[0];
  const close = useAddress().linkTo({ node: undefined, project: undefined });

  return (
    <>
      <Panel
        arrives
        title={`${place.project} on ${place.node}`}
        beside={
          check && (
            <>
              <Badge cell={markOf(check.status)} />
              <span className="muted">
                checked <Age of={check.at} />
              </span>
            </>
          )
        }
        actions={
          <>
            <Repairs place={place} check={check} />
            <Link href={close}>Close</Link>
          </>
        }
      >
        <Answer of={answer}>
          {() =>
            check ? (
              <Findings check={check} />
            ) : (
              <Empty>It has not been checked. Is it in the manifest?</Empty>
            )
          }
        </Answer>
      </Panel>
      {check && <AgentMd {...place} />}
    </>
  );
}

function describeProvision({ items }: SiteResults<Provisioned>): string {
  const fixes = items.flatMap(({ applied }) => applied.map(describeFix));
  const rest = items.some(({ needs }) => needs.length > 0) ? ' The rest takes an admin.' : '';
  return (fixes.length > 0 ? `Did ${fixes.join(', ')}.` : 'There was no file to change.') + rest;
}

function Repairs({ place, check }: { place: Place; check: EnvCheck | undefined }): ReactNode {
  const edited = check?.fixes.filter(({ action }) => action === 'replace').map(({ file }) => file) ?? [];
  return (
    <>
      <CommandButton
        command={envCheckCommand}
        input={place}
        done={({ items }) => `It is ${items[0]?.status ?? 'checked'}.`}
      >
        Check now
      </CommandButton>
      {edited.length > 0 && (
        <CommandButton
          command={envProvisionCommand}
          input={{ ...place, force: true }}
          look="danger"
          confirm={{
            title: 'Replace what a person has edited?',
            text: `Hal overwrites ${edited.join(', ')}, and keeps a copy of each.`,
          }}
          done={describeProvision}
        >
          Replace edits
        </CommandButton>
      )}
      <CommandButton command={envProvisionCommand} input={place} look="primary" done={describeProvision}>
        Provision
      </CommandButton>
    </>
  );
}

function Findings({ check: { node, checks, needs, drift } }: { check: EnvCheck }): ReactNode {
  // One approval serves every project of the node that needs the package.
  const pending = useApprovals({ node, limit: 1000 }).data?.items ?? [];
  const asked = pending.filter(
    ({ kind, subject }) => kind === 'provision' && needs.some((need) => need.package === subject),
  );
  const unasked = needs.filter((need) => !asked.some(({ subject }) => subject === need.package));
  const rows = checks.toSorted((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status));

  return (
    <>
      <ApprovalList approvals={asked} />
      {unasked.map(({ package: name, reason, command, obstacle }) => (
        <div key={name} className="item">
          <p>
            <strong>{name}</strong>: {reason}. {obstacle}{' '}
            {command === null
              ? 'Hal knows no command for it.'
              : 'An approved install shows here until it has ended. After a denial or a failure, Provision asks again.'}
          </p>
          {command !== null && <Verbatim text={command} />}
        </div>
      ))}
      {drift.map(({ file, type, detail }) => (
        <p key={file} className="note attention">
          <code>{file}</code> is {type}: {detail}
        </p>
      ))}
      <Table columns={CHECK_COLUMNS} rows={rows} keyOf={(row) => String(checks.indexOf(row))} />
    </>
  );
}

function AgentMd(place: Place): ReactNode {
  const answer = useAnswer(agentMdDiffCommand, place, {
    concerns: (event) => ENVIRONMENT_FRESHNESS.concerns(event) && (event.node ?? place.node) === place.node,
    pollMs: 30_000,
  });
  return (
    <Panel title={`${AGENT_MD} against its template`}>
      <Answer of={answer}>
        {({ items: [diff] }) => {
          if (diff?.missing) return <Empty>The file is missing. Provision writes it.</Empty>;
          return diff?.patch ? (
            <Patch text={diff.patch} name={AGENT_MD} />
          ) : (
            <Empty>It matches its template.</Empty>
          );
        }}
      </Answer>
    </Panel>
  );
}
