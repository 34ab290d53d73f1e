import { type Card, fieldsFrom, type Tone, workflowLink } from '../../../protocol/cards.js';
import { approvalButtons } from '../../../protocol/commands/index.js';
import { PAGES } from '../../../protocol/http/dashboard.js';
import type { Approval, Run } from '../../../protocol/records/index.js';
import { pagesOf } from '../commands/pages.js';
import type { Rendering } from './event-cards.js';

const TONES: Record<Approval['state'], Tone> = {
  pending: 'attention',
  approved: 'good',
  answered: 'good',
  denied: 'bad',
  withdrawn: 'muted',
};

/** Also redraws the message once the approval is decided. */
export function renderApproval(approval: Approval, run: Run | undefined): Rendering {
  const { id, kind, state, node, project, subject, detail, decidedBy } = approval;
  const noun = kind === 'provision' ? 'install' : kind;
  const isOpenQuestion = kind === 'question' && state === 'pending';
  const cardWith = (shown: string[]): Card => ({
    title: `${project}: ${noun} ${state === 'pending' ? 'needs a decision' : state}${decidedBy === null ? '' : ` by ${decidedBy}`}`,
    notes: isOpenQuestion ? [`Choose, or reply to this message.`] : [],
    preformatted: shown.filter(Boolean).join('\n\n'),
    fields: fieldsFrom({ Approval: id, Run: run?.id, Node: node }),
    link: workflowLink(run?.temporalUrl ?? null),
    page: PAGES.approval(id),
  });

  // Nobody should approve a command that is cut off. An install's command is in `detail`; a permission's `detail` is
  // only a diff.
  const isSeenWhole = pagesOf(cardWith(kind === 'permission' ? [subject] : [subject, detail])).length === 1;
  const offered = approvalButtons(approval).map((button) =>
    button.command === 'approve' && !isSeenWhole
      ? { label: 'Read it all', command: 'approvals', args: [id] }
      : button,
  );
  return { card: { ...cardWith([subject, detail]), buttons: offered }, tone: TONES[state], prominent: true };
}
