//! CommonJS and ES modules, and each from the other.

use crate::{Project, run};

#[test]
fn imported_commonjs_runs_in_its_turn() {
    let files = [
        (
            "main.mjs",
            "import './first.mjs'; import all, { a, b } from './c.cjs'; import * as ns from './c.cjs';
            console.log(all.late, a, b, Object.keys(ns), import.meta.main);
            process.nextTick(console.log, 'tick'); queueMicrotask(() => console.log('job'));",
        ),
        ("first.mjs", "console.log('first', import.meta.main)"),
        (
            "c.cjs",
            "console.log('second'); const __exportStar = (m) => Object.assign(exports, m, { late: 0 });
            exports.a = 1; __exportStar(require('./b.cjs'), exports)",
        ),
        ("b.cjs", "const b = 2; module.exports = { b }"),
    ];
    let expected = "first false\nsecond\n0 1 2 [ 'a', 'b', 'default', 'module.exports' ] true\njob\ntick\n";
    Project::new("turn", &files).run(&["main.mjs"]).prints(0, expected);
}

#[test]
fn es_modules_are_required_detected_and_named_by_url() {
    let main = "const code = (id) => { try { require(id) } catch (error) { return error.code } };
        console.log({ ...require('./detected.js') }, require('./whole.mjs'), code('./waits.mjs'));
        Promise.all(['./é%20x.mjs?1', './é x.mjs?2', 'data:text/javascript,export default 3', 'node:net'].map((url) => import(url)))
            .then(([a, b, c, net]) => { console.log(a.default, a !== b, c.default, typeof net.Socket); return import('./folder') })
            .catch((error) => console.log(error.code));";
    let files = [
        ("package.json", "{}"),
        ("main.js", main),
        ("detected.js", "export default 1"),
        ("whole.mjs", "const all = 2; export { all as 'module.exports' }"),
        ("waits.mjs", "await 0"),
        ("é x.mjs", "\u{FEFF}#!/bin/x\r\nexport default import.meta.url.split('/').pop() // no newline"),
        ("folder/index.js", ""),
    ];
    let expected = "{ __esModule: true, default: 1 } 2 ERR_REQUIRE_ASYNC_MODULE\n%C3%A9%20x.mjs?1 true 3 function\nERR_UNSUPPORTED_DIR_IMPORT\n";
    let project = Project::new("interop", &files);
    project.run(&["main"]).prints(0, expected);
    project.run(&["detected.js"]).prints(0, "");
    project.run(&["-e", "import one from './detected.js'; console.log(one)"]).prints(0, "1\n");
}

#[test]
fn require_follows_links_and_can_be_hooked() {
    let main = "const fs = require('fs');
        fs.rmSync('node_modules/linked', { force: true }); fs.symlinkSync('../store/real', 'node_modules/linked');
        const first = require('linked'); delete require.cache[require.resolve('linked')];
        require.extensions['.up'] = (module, file) => module._compile(fs.readFileSync(file, 'utf8').toLowerCase(), file);
        console.log(first, first !== require('linked'), require('./a'), require('modes'), require.resolve('./real', { paths: ['store'] }).slice(-13), early);";
    let files = [
        ("main.js", main),
        ("early.js", "early = require.main"),
        ("a.up", "MODULE.EXPORTS = 'HOOKED'"),
        ("store/real/index.js", "exports.folder = require('path').basename(__dirname)"),
        ("node_modules/modes/package.json", r#"{ "exports": { "mine": ["bad", "./m.json"], "default": null } }"#),
        ("node_modules/modes/m.json", "\"mine\""),
    ];
    let expected = "{ folder: 'real' } true hooked mine real/index.js undefined\n";
    Project::new("hooks", &files).run(&["-C", "mine", "-r", "./early", "main.js"]).prints(0, expected);
}

#[test]
fn what_cannot_be_loaded_says_why() {
    let files = [
        ("a.js", "require('./b')"),
        ("b.js", "require('nowhere')"),
        ("c.mjs", "import 'nowhere/x'"),
        ("node_modules/broken/package.json", "{\n  \"main\": ,\n}"),
        ("node_modules/escapes/package.json", r#"{ "exports": "./../../a.js" }"#),
    ];
    let project = Project::new("unloadable", &files);
    project.run(&["a.js"]).complains("Error: Cannot find module 'nowhere'\nRequire stack:\n- /").mentions("b.js\n- /");
    project.run(&["c.mjs"]).complains("Error: Cannot find package 'nowhere' imported from /").mentions("c.mjs\n");
    project.run(&["-e", "require('broken')"]).mentions("broken/package.json").mentions("line 2 column 11");
    project.run(&["-e", "require('escapes')"]).mentions("ERR_INVALID_PACKAGE_TARGET");
    run(&["-e", "const http = require('http'); console.log(1); http.get()"])
        .prints(1, "1\n")
        .complains("Error: http.get is not supported");
}

#[test]
fn every_core_module_loads() {
    run(&["-e", "for (const name of require('module').builtinModules) import(name)"]).prints(0, "");
}
