import type { ReactNode } from 'react';
import { Link } from 'wouter';
import {
  injectCommand,
  killCommand,
  needsPerson,
  pauseCommand,
  restartCommand,
  resumeCommand,
  startCommand,
} from '../../protocol/commands/index.js';
import { withQuery } from '../../protocol/http/dashboard.js';
import { isFinal, type Run } from '../../protocol/records/index.js';
import { useMay } from '../api/actor.js';
import { useChange } from '../api/changes.js';
import { CommandButton } from '../parts/command-button.js';
import { Form, submitOnControlEnter } from '../parts/form.js';
import { useDraft } from '../parts/storage.js';
import { complain, tell } from '../parts/toasts.js';

export function StartLink({ project }: { project?: string | undefined }): ReactNode {
  if (!useMay(startCommand)) return null;
  return (
    <Link className="button primary" href={withQuery('/start', { project })}>
      Start a run
    </Link>
  );
}

export function RunControls({ run }: { run: Run }): ReactNode {
  const input = { target: run.id };
  if (isFinal(run.state)) return <StartLink project={run.project} />;
  return (
    <>
      <ResumeButton run={run} />
      <CommandButton
        command={restartCommand}
        input={input}
        confirm={{
          title: `Restart run ${run.id}?`,
          text: 'Its session writes down where it stands, and a new one takes over.',
        }}
        done={() => `Run ${run.id} is being handed over.`}
      >
        Restart
      </CommandButton>
      <CommandButton command={pauseCommand} input={input} done={() => `Run ${run.id} is paused.`}>
        Pause
      </CommandButton>
      <KillButton run={run} />
    </>
  );
}

export function ResumeButton({ run }: { run: Run }): ReactNode {
  const look = needsPerson(run) && run.reason !== 'approval' ? 'primary' : undefined;
  const done = (): string => `Run ${run.id} is told to go on.`;
  return (
    <>
      <CommandButton command={resumeCommand} input={{ target: run.id }} look={look} done={done}>
        Resume
      </CommandButton>
      {run.reason === 'gate' &&
        run.gates.some(({ level, effect }) => level === 'soft' && effect === 'held') && (
          <CommandButton
            command={resumeCommand}
            input={{ target: run.id, force: true }}
            confirm={{
              title: `Let run ${run.id} pass its soft gates?`,
              text: 'The audit trail will say that you did.',
            }}
            done={done}
          >
            Force
          </CommandButton>
        )}
    </>
  );
}

export function KillButton({ run: { id, project } }: { run: Run }): ReactNode {
  return (
    <CommandButton
      command={killCommand}
      input={{ target: id }}
      look="danger"
      confirm={{
        title: `Kill run ${id} on ${project}?`,
        text: 'It ends for good, with its jobs and processes. Its files stay as they are.',
      }}
      done={() => `Run ${id} is killed.`}
    >
      Kill
    </CommandButton>
  );
}

export function InjectBox({ run: { id, state }, rows }: { run: Run; rows: number }): ReactNode {
  const [message, setMessage] = useDraft(`inject/${id}`);
  const inject = useChange(injectCommand);
  // What was typed stays in sight if the run ends meanwhile.
  if (!useMay(injectCommand) || (isFinal(state) && message === '')) return null;

  function send(): void {
    inject.mutateAsync({ target: id, message }).then(() => {
      setMessage('');
      tell(`The message is on its way to run ${id}.`);
    }, complain);
  }

  return (
    <Form className="inject" busy={inject.isPending} onSubmit={send}>
      <textarea
        rows={rows}
        required
        aria-label="Message to the session"
        placeholder="A message to the session"
        readOnly={inject.isPending}
        value={message}
        onChange={({ target }) => setMessage(target.value)}
        onKeyDown={submitOnControlEnter}
      />
      <button aria-disabled={inject.isPending}>Inject</button>
    </Form>
  );
}
