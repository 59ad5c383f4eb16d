// Records V8's CPU profile as trace events, as DevTools does, into the file that is named.
const { writeFileSync } = require("node:fs");
const { Session } = require("node:inspector");

function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

const session = new Session();
const traceEvents = [];
session.connect();
session.on("NodeTracing.dataCollected", ({ params }) => traceEvents.push(...params.value));
session.on("NodeTracing.tracingComplete", () =>
  writeFileSync(process.argv[2], JSON.stringify({ traceEvents }) + "\n"),
);

const traceConfig = { includedCategories: ["disabled-by-default-v8.cpu_profiler"] };
session.post("NodeTracing.start", { traceConfig }, () => {
  session.post("Profiler.enable");
  session.post("Profiler.start");
  fibonacci(31);
  session.post("Profiler.stop");
  session.post("NodeTracing.stop");
  setTimeout(() => {}, 200);
});
