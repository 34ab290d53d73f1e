import type { ComponentProps, KeyboardEvent, ReactNode } from 'react';

interface FormProps {
  busy: boolean;
  onSubmit: () => void;
  className?: string;
  children: ReactNode;
}

export function Form({ busy, onSubmit, ...rest }: FormProps): ReactNode {
  return (
    <form
      {...rest}
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) onSubmit();
      }}
    />
  );
}

export function Field({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <label className="field">
      <span>{label}</span>
      {children}
    </label>
  );
}

export function Switch({ children, ...rest }: ComponentProps<'input'>): ReactNode {
  return (
    <label className="switch">
      <input type="checkbox" {...rest} />
      {children}
    </label>
  );
}

export function Options({ names }: { names: string[] }): ReactNode {
  return names.map((name) => (
    <option key={name} value={name}>
      {name}
    </option>
  ));
}

export function submitOnControlEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
}
