import Handlebars from 'handlebars';
import * as z from 'zod';
import { messageOf } from '../../protocol/errors.js';

const Loop = z.object({ original: z.string() });

/** Strict mode does not look at a helper's arguments, so a misspelt list would silently leave its section empty. */
class ListChecker extends Handlebars.Visitor {
  constructor(private readonly values: object) {
    super();
  }

  /** It looks into no block: what is in one may be guarded by `#if`, or name a part of an item. */
  override BlockStatement({ path, params, loc }: hbs.AST.BlockStatement): void {
    const list = Loop.safeParse(params[0]).data?.original ?? '';
    if (path.original === 'each' && /^(?!this$)\w+$/.test(list) && !(list in this.values))
      throw new Error(`"${list}" not defined in the variables - ${loc.start.line}:${loc.start.column}`);
  }
}

/** Throws for the first variable that is missing, in Handlebars' own words. */
function fillStrictly(template: string, values: object): string {
  new ListChecker(values).accept(Handlebars.parse(template));
  return Handlebars.compile(template, { noEscape: true, strict: true })(values);
}

export interface Filled {
  text: string;
  missing: { name: string; line: string }[];
}

/** Throws for a template that cannot be parsed. */
export function fillTemplate(template: string, values: object, missing: Filled['missing'] = []): Filled {
  try {
    return { text: fillStrictly(template, values), missing };
  } catch (error) {
    const [, name, line] = /^"(.+)" not defined in .* - (\d+):\d+$/s.exec(messageOf(error)) ?? [];
    if (name === undefined || line === undefined) throw error;
    // A stand-in does not reach a part of an item.
    if (missing.some((known) => known.name === name)) return { text: '', missing };
    return fillTemplate(template, { ...values, [name]: '' }, [...missing, { name, line }]);
  }
}
