import type { ReactNode } from 'react';
import {
  secretAllowCommand,
  secretListCommand,
  secretRevokeCommand,
} from '../../../protocol/commands/index.js';
import type { Run } from '../../../protocol/records/index.js';
import type { KnownSecret } from '../../../protocol/records/secrets.js';
import { replaceControlCharacters } from '../../../protocol/text.js';
import { useAnswer } from '../../api/queries.js';
import { CommandButton } from '../../parts/command-button.js';
import { Badge } from '../../parts/marks.js';

/** What the secrets check has found in a run. */
export function FoundSecrets({ run: { id, project } }: { run: Run }): ReactNode {
  const answer = useAnswer(
    secretListCommand,
    { project },
    { concerns: ({ runId, type }) => runId === id && type === 'run.checked', pollMs: false },
  );
  return answer.data?.items.map(
    (secret) => secret.runId === id && <Finding key={secret.fingerprint} secret={secret} />,
  );
}

function Finding({ secret: { project, fingerprint, place, allowedBy } }: { secret: KnownSecret }): ReactNode {
  const input = { project, fingerprint };
  return (
    <article className="item line" aria-label={`Finding ${fingerprint}`}>
      <Badge
        cell={
          allowedBy === null
            ? { text: 'secret', tone: 'bad' }
            : { text: `allowed by ${allowedBy}`, tone: 'muted' }
        }
      />
      <span className="prose">{replaceControlCharacters(place ?? '')}</span>
      {allowedBy === null ? (
        <CommandButton
          command={secretAllowCommand}
          input={input}
          confirm={{
            title: 'Is it harmless?',
            text: `It will pass every check of ${project}, and may be pushed.`,
          }}
          done={() => 'Allowed. Resume a run that waits for it.'}
        >
          Allow
        </CommandButton>
      ) : (
        <CommandButton command={secretRevokeCommand} input={input} done={() => 'It is allowed no longer.'}>
          Revoke
        </CommandButton>
      )}
    </article>
  );
}
