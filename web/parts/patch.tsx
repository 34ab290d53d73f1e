import { memo, type ReactNode, useState } from 'react';
import { replaceControlCharacters } from '../../protocol/text.js';
import { filesOf, type PatchFile } from './patch-files.js';

/** Files past this many lines begin closed, so that a huge patch does not stall the page. */
const LINES_AT_ONCE = 2000;

export const Patch = memo(function Patch({ text, name }: { text: string; name?: string }): ReactNode {
  const files = filesOf(replaceControlCharacters(text), name);
  const total = files.reduce((sum, { lines }) => sum + lines.length, 0);
  return (
    <div className="patch">
      {files.map((file) => (
        <File
          key={file.name}
          file={file}
          opened={total <= LINES_AT_ONCE || file.lines.length <= LINES_AT_ONCE / files.length}
        />
      ))}
    </div>
  );
});

function File({ file: { name, lines }, opened }: { file: PatchFile; opened: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(opened);
  const count = (wanted: string): number => lines.filter(({ kind }) => kind === wanted).length;
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {name} <span className="good">+{count('added')}</span>{' '}
        <span className="bad">-{count('removed')}</span>
      </summary>
      {isOpen && (
        <pre>
          {lines.map(({ kind, text }, index) => (
            <span key={index} className={kind}>
              {text}
              {'\n'}
            </span>
          ))}
        </pre>
      )}
    </details>
  );
}
