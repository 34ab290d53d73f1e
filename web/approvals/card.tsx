import { type ReactNode, useEffect, useState } from 'react';
import { Link } from 'wouter';
import { accessToDecide, answerCommand, approveCommand, denyCommand } from '../../protocol/commands/index.js';
import { PAGES, withQuery } from '../../protocol/http/dashboard.js';
import type { Approval } from '../../protocol/records/index.js';
import { replaceControlCharacters } from '../../protocol/text.js';
import { useMay } from '../api/actor.js';
import { CommandButton } from '../parts/command-button.js';
import { Badge, RunLink } from '../parts/marks.js';
import { useDraft } from '../parts/storage.js';
import { markOf } from '../parts/states.js';
import { Age, Verbatim } from '../parts/text.js';

const KINDS = {
  permission: 'Permission',
  question: 'Question',
  provision: 'Install',
  budget: 'Budget',
  review: 'Review',
  result: 'Result',
};

const ROLLING_BACK = {
  title: 'Roll this run back?',
  text: 'Its files are put back as it found them, and it ends. A snapshot keeps them as they are now.',
};

/** Long enough to see that the list has moved. */
const SETTLE_MS = 700;

export function ApprovalList({ approvals }: { approvals: Approval[] }): ReactNode {
  return approvals.map((approval, index) => (
    <ApprovalCard
      key={approval.id}
      approval={approval}
      place={approvals
        .slice(0, index + 1)
        .map(({ id }) => id)
        .join()}
    />
  ));
}

/** False for a moment after `place` has changed. A click that was aimed at another card must not approve this one. */
function useSettled(place: string): boolean {
  const [settledAt, settle] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => settle(place), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [place]);
  return settledAt === place;
}

/** Where to read more about an approval that belongs to no run. */
function pageOf({ kind, node, project }: Approval): string {
  if (kind === 'provision') return PAGES.environment(node, project);
  return kind === 'budget' ? PAGES.cost : withQuery('/runs', { project });
}

function ApprovalCard({ approval, place }: { approval: Approval; place: string }): ReactNode {
  const { id, kind, state, subject, detail, node, project, runId, decidedBy, createdAt } = approval;
  const mayDecide = useMay({ access: accessToDecide(approval) });
  const isSettled = useSettled(place);

  return (
    <article className="item" aria-label={`${KINDS[kind]} ${id}`}>
      <p className="line">
        <Badge cell={{ text: KINDS[kind], tone: state === 'pending' ? 'attention' : 'muted' }} />
        {runId ? (
          <RunLink run={{ id: runId, project }} />
        ) : (
          <Link className="run-link" href={pageOf(approval)}>
            {project}
          </Link>
        )}
        <span className="muted">
          on <bdi>{node}</bdi>, <Age of={createdAt} />
        </span>
        {state !== 'pending' && (
          <Badge cell={{ ...markOf(state), text: decidedBy ? `${state} by ${decidedBy}` : state }} />
        )}
      </p>
      {kind === 'permission' ? (
        <Verbatim text={subject} />
      ) : (
        <p className="prose strong">{replaceControlCharacters(subject)}</p>
      )}
      {detail && (kind === 'budget' ? <p>{detail}</p> : <Verbatim text={detail} />)}
      {state === 'pending' && kind === 'result' && (
        <p className="muted">Hal passes this result on only if you approve.</p>
      )}
      {state === 'pending' &&
        (mayDecide ? (
          <Decision approval={approval} held={!isSettled} />
        ) : (
          <p className="muted">It waits for an {accessToDecide(approval)}.</p>
        ))}
    </article>
  );
}

function Decision({
  approval: { id, kind, options },
  held,
}: {
  approval: Approval;
  held: boolean;
}): ReactNode {
  const [text, setText] = useDraft(`approval/${id}`);
  const typed = text.trim() === '' ? undefined : text;
  const isQuestion = kind === 'question';
  const label = isQuestion ? 'Your own answer' : 'If you deny it, tell the model why';
  const saying = (outcome: string) => ({ held, done: () => outcome });

  return (
    <div className="line">
      {options.map((option, index) => (
        <CommandButton
          key={index}
          command={answerCommand}
          input={{ id, text: option }}
          {...saying('Answered.')}
        >
          {replaceControlCharacters(option)}
        </CommandButton>
      ))}
      {!isQuestion && (
        <CommandButton command={approveCommand} input={{ id }} look="primary" {...saying('Approved.')}>
          Approve
        </CommandButton>
      )}
      {kind === 'permission' && (
        <CommandButton
          command={approveCommand}
          input={{ id, always: true }}
          {...saying('Approved for the rest of the run.')}
        >
          Always in this run
        </CommandButton>
      )}
      <CommandButton
        command={denyCommand}
        input={{ id, reason: typed }}
        look="danger"
        {...(kind === 'review' && { confirm: ROLLING_BACK })}
        {...saying('Denied.')}
      >
        {kind === 'review' ? 'Roll back' : 'Deny'}
      </CommandButton>
      {(isQuestion || kind === 'permission') && (
        <textarea
          className="reply"
          rows={1}
          aria-label={label}
          placeholder={label}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      )}
      {isQuestion && (
        <CommandButton
          command={answerCommand}
          input={{ id, text }}
          look="primary"
          {...saying('Answered.')}
          held={held || !typed}
        >
          Answer
        </CommandButton>
      )}
    </div>
  );
}
