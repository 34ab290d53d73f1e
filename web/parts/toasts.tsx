import { type ReactNode, useSyncExternalStore } from 'react';
import { HalError } from '../../protocol/errors.js';
import { Paragraph } from './text.js';

const SHOWN_MS = 5000;

interface Toast {
  text: string;
  isProblem: boolean;
}

let toasts: Toast[] = [];
const listeners = new Set<() => void>();

function set(next: Toast[]): void {
  toasts = next;
  listeners.forEach((listener) => listener());
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function dismiss(toast: Toast): void {
  set(toasts.filter((other) => other !== toast));
}

/** Says that a command took effect. */
export function tell(text: string): void {
  const toast = { text, isProblem: false };
  set([...toasts.filter(({ isProblem }) => isProblem), toast]);
  setTimeout(() => dismiss(toast), SHOWN_MS);
}

/** It stays until it is dismissed, as the button that caused it may be gone. */
export function complain(error: unknown): void {
  const text = HalError.from(error).explanation;
  set([...toasts.filter((other) => other.text !== text).slice(-2), { text, isProblem: true }]);
}

export function Toasts(): ReactNode {
  const shown = useSyncExternalStore(subscribe, () => toasts);
  return (
    <aside className="toasts" aria-label="Outcomes" aria-live="polite">
      {shown.map((toast) => (
        <div
          key={toast.text}
          className={`toast ${toast.isProblem ? 'bad' : 'good'}`}
          role={toast.isProblem ? 'alert' : undefined}
        >
          <Paragraph text={toast.text} />
          {toast.isProblem && <button onClick={() => dismiss(toast)}>Dismiss</button>}
        </div>
      ))}
    </aside>
  );
}
