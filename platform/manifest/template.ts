import Handlebars from 'handlebars';
import * as z from 'zod';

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

/** Throws for a variable that is missing, in Handlebars' own words. */
export function fillTemplate(template: string, values: object): string {
  new ListChecker(values).accept(Handlebars.parse(template));
  return Handlebars.compile(template, { noEscape: true, strict: true })(values);
}
