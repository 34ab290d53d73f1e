import { type MouseEvent, type ReactNode, useId, useState } from 'react';
import type { z } from 'zod';
import type { Command } from '../../protocol/commands/index.js';
import { codeOf, messageOf } from '../../protocol/errors.js';
import { useMay } from '../api/actor.js';
import { useChange } from '../api/changes.js';
import { complain, tell } from './toasts.js';

interface Question {
  title: string;
  text: string;
}

interface Props<Args extends z.ZodObject, Result> {
  command: Command<Args, Result>;
  input: z.input<Args>;
  look?: 'primary' | 'danger';
  /** Asked first. */
  confirm?: Question;
  /** What to say afterwards. */
  done?: (result: Result) => string;
  held?: boolean;
  children: string;
}

/** Gives a command. Whoever may not give it sees no button. */
export function CommandButton<Args extends z.ZodObject, Result>(props: Props<Args, Result>): ReactNode {
  const { command, input, look, confirm, done, held, children } = props;
  const change = useChange(command);
  const [asked, setAsked] = useState<Question & { input: z.input<Args> }>();
  if (!useMay(command)) return null;

  function give(given: z.input<Args>): void {
    change.mutateAsync(given).then(
      (result) => done && tell(done(result)),
      (error: unknown) => {
        if (codeOf(error) !== 'confirmation_needed') return complain(error);
        setAsked({
          title: `${children} all the same?`,
          text: messageOf(error),
          input: { ...given, confirm: true },
        });
      },
    );
  }

  const isBusy = held || change.isPending;
  function press({ detail: clicks }: MouseEvent): void {
    // The second click of a double one lands on whatever has moved under the pointer.
    if (isBusy || clicks > 1) return;
    if (confirm) setAsked({ ...confirm, input });
    else give(input);
  }

  return (
    <>
      <button type="button" className={look} aria-disabled={isBusy} onClick={press}>
        {children}
      </button>
      {asked && (
        <Confirmation
          {...asked}
          action={children}
          onClose={(isConfirmed) => {
            setAsked(undefined);
            if (isConfirmed) give(asked.input);
          }}
        />
      )}
    </>
  );
}

function open(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
}

function Confirmation(
  props: Question & { action: string; onClose: (isConfirmed: boolean) => void },
): ReactNode {
  const { title, text, action, onClose } = props;
  const id = useId();
  const closeWith = (answer: string) => (event: MouseEvent) =>
    event.currentTarget.closest('dialog')?.close(answer);
  return (
    <dialog
      ref={open}
      aria-labelledby={id}
      onClose={({ currentTarget }) => onClose(currentTarget.returnValue === 'yes')}
    >
      <div className="stack">
        <h2 id={id}>{title}</h2>
        <p className="prose">{text}</p>
        <div className="actions">
          <button type="button" onClick={closeWith('no')}>
            Go back
          </button>
          <button type="button" className="danger solid" onClick={closeWith('yes')}>
            {action}
          </button>
        </div>
      </div>
    </dialog>
  );
}
