import Handlebars from 'handlebars';
import * as z from 'zod';
import { messageOf } from '../../protocol/errors.js';

const EachArgument = z.object({ original: z.string() });

/** Handlebars' strict mode ignores helper arguments, so a misspelt `#each` list would silently render nothing. */
class ListChecker extends Handlebars.Visitor {
  constructor(private readonly values: object) {
    super();
  }

  /** Nested blocks are skipped: they may be guarded by `#if`, or refer to a field of the current item. */
  override BlockStatement({ path, params, loc }: hbs.AST.BlockStatement): void {
    const list = EachArgument.safeParse(params[0]).data?.original ?? '';
    if (path.original === 'each' && /^(?!this$)\w+$/.test(list) && !(list in this.values))
      throw new Error(`"${list}" not defined in the variables - ${loc.start.line}:${loc.start.column}`);
  }
}

/** Throws Handlebars' own error for the first missing variable. */
function renderStrictly(template: string, values: object): string {
  new ListChecker(values).accept(Handlebars.parse(template));
  return Handlebars.compile(template, { noEscape: true, strict: true })(values);
}

export interface Rendered {
  text: string;
  missing: { name: string; line: string }[];
}

/** Retries with a placeholder for each missing variable, to list them all. Throws if the template cannot be parsed. */
export function renderTemplate(
  template: string,
  values: object,
  missing: Rendered['missing'] = [],
): Rendered {
  try {
    return { text: renderStrictly(template, values), missing };
  } catch (error) {
    const [, name, line] = /^"(.+)" not defined in .* - (\d+):\d+$/s.exec(messageOf(error)) ?? [];
    if (name === undefined || line === undefined) throw error;
    // Still missing despite its placeholder, so it is a field of a list item.
    if (missing.some((known) => known.name === name)) return { text: '', missing };
    return renderTemplate(template, { ...values, [name]: '' }, [...missing, { name, line }]);
  }
}
