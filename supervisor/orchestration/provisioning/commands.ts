import { approveProvisionCommand, envProvisionCommand } from '../../../protocol/commands/index.js';
import { provisionSites } from '../../../protocol/environment/operations.js';
import { HalError } from '../../../protocol/errors.js';
import { didYouMean } from '../../../protocol/text.js';
import { type CommandHandler, handle, prepareThenHandle, maySee } from '../../core/index.js';
import type { Environments } from '../../nodes/index.js';
import type { ApprovalInbox } from '../../runs/index.js';
import type { Needs } from './needs.js';

/** With allNodes, the one word that people type is the package. */
function readWords(args: { node?: string; package?: string; allNodes?: boolean }): {
  node?: string;
  name: string;
} {
  const [first, second] = [args.node, args.package].filter((word) => word !== undefined);
  if (args.allNodes && first !== undefined && second === undefined) return { name: first };
  if (!args.allNodes && second !== undefined) return { node: first, name: second };
  throw new HalError(
    'bad_request',
    'Name a package, and either one node or all of them.',
    'Write `approve provision <node> <package>`, or `approve provision --all-nodes <package>`.',
  );
}

export function provisioningHandlers(deps: {
  sites: Environments['sites'];
  inbox: ApprovalInbox;
  needs: Needs;
}): CommandHandler[] {
  const { sites, inbox, needs } = deps;

  return [
    prepareThenHandle(envProvisionCommand, async ({ dryRun, force, ...choice }, actor) => {
      const chosen = sites.chosen(choice, actor);
      const answers = await provisionSites(chosen, { dryRun, force });
      return () => {
        if (!dryRun) for (const { nodeId, project } of chosen) needs.reopen(nodeId, project);
        return answers;
      };
    }),

    handle(approveProvisionCommand, (args, actor) => {
      const { node, name } = readWords(args);
      const { nodeId } = sites.filterOf({ node }, actor);
      const asked = inbox.table
        .pendingOfKind('provision')
        .filter(
          (approval) => approval.nodeId === (nodeId ?? approval.nodeId) && maySee(actor, approval.project),
        );
      const decided = asked
        .filter(({ subject }) => subject === name)
        .map((approval) => inbox.recordOf(inbox.decide(approval, { state: 'approved', by: actor.name })));
      if (decided[0]) return { ...decided[0], decided };

      throw new HalError(
        'unknown_approval',
        `${node === undefined ? 'No node is' : `Node ${node} is not`} asking to install "${name}".`,
        didYouMean(
          name,
          asked.map(({ subject }) => subject),
        ) ??
          '`halctl approvals --state all` shows who has decided it, and `halctl env provision` asks again.',
      );
    }),
  ];
}
