import {
  secretAllowCommand,
  secretListCommand,
  secretRevokeCommand,
} from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { type CommandHandler, handle, pageWithin } from '../../core/index.js';
import type { Runs } from '../../runs/index.js';
import type { KnownSecrets } from './table.js';

export function secretHandlers({
  secrets,
  runs: { lookup },
}: {
  secrets: KnownSecrets;
  runs: Runs;
}): CommandHandler[] {
  return [
    handle(secretListCommand, ({ project, ...page }, actor) =>
      pageWithin(secrets.of(lookup.project(project, actor)), page),
    ),

    // A refused push names findings that no check has seen, so any fingerprint is taken.
    handle(secretAllowCommand, ({ project, fingerprint, reason = null }, actor) =>
      secrets.setAllowed({
        project: lookup.project(project, actor),
        fingerprint,
        allowedBy: actor.name,
        reason,
      }),
    ),

    handle(secretRevokeCommand, ({ fingerprint, ...typed }, actor) => {
      const project = lookup.project(typed.project, actor);
      if (secrets.allowedIn(project).fingerprints.includes(fingerprint))
        return secrets.setAllowed({ project, fingerprint, allowedBy: null, reason: null });
      throw new HalError(
        'unknown_target',
        `${fingerprint} is not allowed in ${project}.`,
        `\`halctl secret list ${project}\` shows what is.`,
      );
    }),
  ];
}
