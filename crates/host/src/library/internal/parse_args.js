// `util.parseArgs`.
"use strict";
const { coded } = builtin("internal/errors");

/** @type {(args: string[], options: Record<string, any>) => Generator<object>} */
function* tokenize(args, options) {
  let areOptionsOver = false;
  for (let next = 0; next < args.length;) {
    const [index, word] = [next, args[next++]];
    const option = (name, rawName, inline) => {
      const value = inline ?? (options[name]?.type === "string" && next < args.length ? args[next++] : undefined);
      return {
        kind: "option",
        name,
        rawName,
        index,
        value,
        inlineValue: value === undefined ? undefined : inline !== undefined,
      };
    };
    if (areOptionsOver || !/^-./s.test(word)) yield { kind: "positional", index, value: word };
    else if ((areOptionsOver = word === "--")) yield { kind: "option-terminator", index };
    else if (word[1] === "-") {
      const [, name, inline] = /^--(.[^=]*)(?:=(.*))?/s.exec(word);
      yield option(name, `--${name}`, inline);
    } else {
      for (let at = 1; at < word.length; at++) {
        const name = Object.keys(options).find((name) => options[name].short === word[at]) ?? word[at];
        const takesRest = options[name]?.type === "string";
        yield option(name, `-${word[at]}`, (takesRest && word.slice(at + 1)) || undefined);
        if (takesRest) break;
      }
    }
  }
}

/** @type {(token: any, option: any, allowPositionals: boolean) => void} */
function check({ name, rawName, value, inlineValue }, option, allowPositionals) {
  const advice = `. To specify a positional argument starting with a '-', place it at the end of the command after '--', as in '-- "${rawName}"`;
  if (!option)
    throw coded(
      TypeError,
      "ERR_PARSE_ARGS_UNKNOWN_OPTION",
      `Unknown option '${rawName}'${allowPositionals ? advice : ""}`,
    );
  const names = `${option.short ? `-${option.short}, ` : ""}--${name}`;
  const complaint =
    option.type !== "string"
      ? value !== undefined && `'${names}' does not take an argument`
      : value === undefined
        ? `'${names} <value>' argument missing`
        : !inlineValue &&
          /^-./s.test(value) &&
          `'${rawName}' argument is ambiguous: write '--${name}=${value}' if that is its value`;
  if (complaint) throw coded(TypeError, "ERR_PARSE_ARGS_INVALID_OPTION_VALUE", `Option ${complaint}`);
}

/** @type {(config?: import("util").ParseArgsConfig) => object} */
return function parseArgs(config = {}) {
  const { argv, execArgv } = builtin("process");
  const {
    args = argv.slice(execArgv.some((flag) => /^(-p?e|-p|--eval|--print)/.test(flag)) ? 1 : 2),
    strict = true,
    allowPositionals = !strict,
  } = config;
  const [options, values, positionals] = [{ __proto__: null, ...config.options }, { __proto__: null }, []];
  const tokens = [...tokenize(args, options)];
  for (const token of tokens) {
    if (token.kind === "positional") {
      const message = `Unexpected argument '${token.value}'. This command does not take positional arguments`;
      if (!allowPositionals) throw coded(TypeError, "ERR_PARSE_ARGS_UNEXPECTED_POSITIONAL", message);
      positionals.push(token.value);
    } else if (token.kind === "option") {
      const isNegated =
        config.allowNegative && token.name.startsWith("no-") && !options[token.name] && token.value === undefined;
      if (isNegated) token.name = token.name.slice("no-".length);
      if (strict) check(token, options[token.name], allowPositionals);
      const value = token.value ?? !isNegated;
      if (options[token.name]?.multiple) (values[token.name] ??= []).push(value);
      else values[token.name] = value;
    }
  }
  for (const name in options) if (options[name].default !== undefined) values[name] ??= options[name].default;
  return { values, positionals, ...(config.tokens && { tokens }) };
};
