export interface PatchLine {
  kind: 'hunk' | 'added' | 'removed' | 'context' | 'about';
  text: string;
}

export interface PatchFile {
  name: string;
  lines: PatchLine[];
}

const KINDS: Partial<Record<string, PatchLine['kind']>> = {
  '@': 'hunk',
  '+': 'added',
  '-': 'removed',
  ' ': 'context',
};

/** git names a file twice, and the two halves are as long as each other unless it was renamed. */
function nameIn(header: string): string {
  const both = header.slice('diff --git '.length);
  const [before, after] = [both.slice(0, (both.length - 1) / 2), both.slice((both.length + 1) / 2)];
  const bare = (side: string): string => side.replace(/^("?)[ab]\//, '$1');
  return bare(before) === bare(after) ? bare(after) : both;
}

/** Sorts a patch's lines for showing. A parser would refuse one that is cut in the middle of a hunk, or masked. */
export function filesOf(patch: string, firstName: string = ''): PatchFile[] {
  const files: PatchFile[] = [{ name: firstName, lines: [] }];
  let isInHunks = false;

  for (const text of patch.replace(/\n$/, '').split('\n')) {
    if (text.startsWith('diff --git ')) {
      files.push({ name: nameIn(text), lines: [] });
      isInHunks = false;
      continue;
    }
    isInHunks ||= text.startsWith('@@');
    if (!isInHunks && /^(index |Index: |--- |\+\+\+ |===|$)/.test(text)) continue;
    files.at(-1)?.lines.push({ kind: (isInHunks && KINDS[text.charAt(0)]) || 'about', text });
  }
  return files.filter(({ lines }, index) => index > 0 || lines.length > 0);
}
