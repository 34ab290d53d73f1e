import { expect, test } from '@jest/globals';
import { entriesOfPack } from './packs.js';

const fileOf = (name: string, text: string) => ({ name, path: `${name}.md`, text });

test("a pack's roles know each other without its name", () => {
  const files = [fileOf('lead', '---\ndelegates: [helper, builder]\n---\n'), fileOf('helper', '---\n---\n')];
  expect(
    entriesOfPack({ name: 'acme', source: '', pin: 'abc', files }).map(({ role }) => role),
  ).toMatchObject([{ name: 'acme/lead', delegates: ['acme/helper', 'builder'] }, { name: 'acme/helper' }]);
});
