import { expect, test } from '@jest/globals';
import { matchesWildcards, wildcardsOverlap } from './wildcards.js';

function wordsOf(letters: string, longest: number): string[] {
  return longest === 0
    ? ['']
    : [
        '',
        ...wordsOf(letters, longest - 1).flatMap((word) => letters.split('').map((letter) => letter + word)),
      ];
}

test('two patterns overlap exactly if some name matches both', () => {
  const [patterns, names] = [wordsOf('ab*', 3), wordsOf('ab', 5)];
  const wrong = patterns.flatMap((one) =>
    patterns
      .filter(
        (other) =>
          wildcardsOverlap(one, other) !==
          names.some((name) => matchesWildcards(one, name) && matchesWildcards(other, name)),
      )
      .map((other) => [one, other]),
  );
  expect(wrong).toEqual([]);
});
