// Follows a Dockerfile with no container engine. A stage's file system is a temporary folder, and every absolute path in
// a step is moved into it. conda-forge's builds of the same versions stand in for the base image and Debian's packages.
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, join, posix } from "node:path";
import { expect } from "chai";
import { installInto } from "../../scripts/conda.js";
import { start } from "./cli.ts";

export const IS_ROOT = process.getuid?.() === 0;

const scratch = mkdtempSync(join(tmpdir(), "island-escrow-image-"));
chmodSync(scratch, 0o755);
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** Unlike `tempFolder`'s, other users can enter it. */
export function openFolder() {
  const folder = mkdtempSync(join(scratch, "d"));
  chmodSync(folder, 0o755);
  return folder;
}

export async function run(program, args, options) {
  const { code, stdout, stderr } = await start(program, args, options).done;
  expect(code, `${program} ${args.join(" ")}\n${stdout}${stderr}`).to.equal(0);
  return stdout;
}

/** A parser and a linter of Dockerfiles, and a port of Docker's rules for .dockerignore. */
export async function installReaders() {
  const cwd = openFolder();
  const specs = ["dockerfile-ast@0.7.1", "dockerfile-utils@0.16.3", "@balena/dockerignore@1.0.2"];
  await run("npm", ["install", "--prefix", cwd, "--prefer-offline", "--ignore-scripts", "--no-audit", ...specs]);
  const require = createRequire(join(cwd, "index.js"));
  return {
    parse: (text) => require("dockerfile-ast").DockerfileParser.parse(text).getInstructions(),
    lint: (text) => require("dockerfile-utils").validate(text),
    ignore: (text) => require("@balena/dockerignore")({ ignorecase: false }).add(text),
  };
}

export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());

/** The files that an engine would be sent, in a new folder. */
export function copyContext(readers, checkout, ignoreFile = ".dockerignore") {
  const rules = readers.ignore(readFileSync(join(checkout, ignoreFile), "utf8"));
  const context = openFolder();
  for (const path of rules.filter(filesIn(checkout))) cpSync(join(checkout, path), join(context, path));
  return context;
}

const APT_STEP =
  /^apt-get update && apt-get install --yes --no-install-recommends (.+) && rm -rf \/var\/lib\/apt\/lists\/\*$/;
const condaSpecOf = (debianPackage) => debianPackage.replace(/^postgresql-client-/, "postgresql=");

/** Returns the last stage. An instruction that it does not know fails the test, so none is passed over. */
export async function buildImage(readers, dockerfile, context) {
  const stages = new Map();
  let stage;
  const inside = (path) => join(stage.root, posix.resolve(stage.workdir, path));
  const install = (prefix, specs) => {
    expect(installInto(join(stage.root, prefix), specs), `conda-forge has ${specs}`).to.be.ok;
    stage.path.push(join(stage.root, prefix, "bin"));
  };
  const jsonOf = (instruction) => JSON.parse(instruction.getArgumentsContent());

  const STEPS = {
    FROM([base, , name]) {
      stage = { root: openFolder(), workdir: "/", path: [], env: {}, volumes: [] };
      stages.set(name, stage);
      install("usr/local", [`nodejs=${/^node:(\d+)-/.exec(base)[1]}`]);
    },
    WORKDIR([path]) {
      mkdirSync(inside(path), { recursive: true });
      stage.workdir = posix.resolve(stage.workdir, path);
    },
    COPY(words, instruction) {
      const from = instruction.getFromFlag()?.getValue();
      const target = inside(words.at(-1));
      for (const path of words.slice(0, -1)) {
        const source = join(from ? stages.get(from).root : context, path);
        const isIntoFolder = statSync(source).isFile() && words.at(-1).endsWith("/");
        cpSync(source, isIntoFolder ? join(target, basename(path)) : target, {
          recursive: true,
          verbatimSymlinks: true,
        });
      }
    },
    async RUN(words) {
      const line = words.join(" ");
      if (line.includes("apt-get")) return install("opt/debian", APT_STEP.exec(line)[1].split(" ").map(condaSpecOf));
      expect(line, "a path that could lead out of the stage").to.not.match(/\.\.|~|[$`]|[^\s\w.-]\//);
      const moved = words.map((word) => (word.startsWith("/") ? stage.root + word : word)).join(" ");
      // Only root can give a folder away. Any other user runs the container as itself.
      const command = IS_ROOT ? moved : moved.replace(/ -[og] \d+/g, "");
      const env = { PATH: [...stage.path, "/usr/bin", "/bin"].join(":"), npm_config_prefer_offline: "true" };
      await run("sh", ["-c", command], { cwd: inside("."), env });
    },
    ENV: (words) => Object.assign(stage.env, Object.fromEntries(words.map((word) => word.split("=")))),
    USER: ([user]) => ([stage.uid, stage.gid] = user.split(":").map(Number)),
    VOLUME: (paths) => stage.volumes.push(...paths),
    EXPOSE: ([port]) => (stage.port = Number(port)),
    STOPSIGNAL: ([signal]) => (stage.stopSignal = signal),
    HEALTHCHECK: (_, instruction) => (stage.healthcheck = JSON.parse(/\[.*\]/s.exec(instruction.getTextContent())[0])),
    ENTRYPOINT: (_, instruction) => (stage.entrypoint = jsonOf(instruction)),
    CMD: (_, instruction) => (stage.cmd = jsonOf(instruction)),
  };
  for (const instruction of readers.parse(dockerfile)) {
    const words = instruction.getArguments().map((argument) => argument.getValue());
    await STEPS[instruction.getKeyword()](words, instruction);
  }
  return stage;
}

/** Starts a program as the image's user, in its working folder, with its environment and nothing of this process's. */
export function startIn({ root, workdir, path, env, uid, gid }, argv, settings = {}) {
  const variables = Object.entries({ PATH: [...path, "/usr/bin", "/bin"].join(":"), ...env, ...settings });
  const asUser = IS_ROOT ? ["setpriv", `--reuid=${uid}`, `--regid=${gid}`, "--clear-groups"] : [];
  const [program, ...args] = [...asUser, "env", "-i", ...variables.map((pair) => pair.join("=")), ...argv];
  return start(program, args, { cwd: join(root, workdir) });
}
