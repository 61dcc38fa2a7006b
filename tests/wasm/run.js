// Serves Blender's exports on this machine, and has the module load them: `node run.js MODULE.js`.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");

const { Game, linked_keys } = require(path.resolve(process.argv[2]));
const read = (file) => fs.readFileSync(path.join(__dirname, "../data", file));
const state = (game) => JSON.parse(game.describe());

// This name is a different URL unless it is escaped.
const LEVEL = "track #1.glb";
const files = new Map([
  [LEVEL, read("levels/track-4.5.glb")],
  ["draco.glb", read("levels/track-4.5-draco.glb")],
  ["meshopt.glb", read("compressed/track-ext.glb")],
  ["recorded.glb", read("compressed/recorded.glb")],
  ...["bulb", "cone", "lamp"].map((name) => [`props/${name}.glb`, read(`levels/props/${name}.glb`)]),
]);

const server = http.createServer((request, response) => {
  const name = decodeURIComponent(request.url).replace("/assets/", "");
  const status = name === "forbidden.glb" ? 403 : files.has(name) ? 200 : 404;
  response.writeHead(status).end(files.get(name));
});

async function test(root) {
  const builtIns = JSON.parse(read("../../blender/gltf_components/builtins.json")).components;
  const keys = [...builtIns.map(({ key }) => key), "patrol", "scatter", "waypoint"];
  assert.deepEqual(linked_keys().sort(), keys.sort());

  const expected = JSON.parse(read("levels/track.expected.json"));
  const game = await Game.load(root, LEVEL, true);
  const before = state(game).bodies;
  assert.equal(before["/Crate"].mass, expected.objects.Crate.effective.mass);
  assert.ok(before["/LampSpot/Pole/BulbSocket/Bulb"], "a prefab inside a prefab has its body");

  files.set(LEVEL, read("levels/track-4.5-edited-in-5.3.glb"));
  await game.reload();
  const after = state(game).bodies;
  assert.equal(after["/Crate"].mass, expected.edits_after_upgrade.Crate.mass);
  assert.equal(after["/Crate"].entity, before["/Crate"].entity);
  assert.ok(before["/Wall"] && !after["/Wall"], "the wall's physics was unticked");

  files.delete("props/bulb.glb");
  await assert.rejects(game.reload(), /missing-file.*bulb\.glb/s);
  assert.deepEqual(state(game).bodies, after);
  files.set("props/bulb.glb", read("levels/props/bulb.glb"));

  for (const name of ["draco.glb", "meshopt.glb"]) {
    assert.equal(state(await Game.load(root, name, true)).bodies["/Ground"].triangles, 12, name);
  }
  const { diagnostics } = state(await Game.load(root, "recorded.glb", false));
  assert.match(diagnostics.join("\n"), /warning.*`physics`.*has not registered it/);
  await assert.rejects(Game.load(root, "forbidden.glb", true), /the server answered 403/);
}

server.listen(0, "127.0.0.1", async () => {
  await test(`http://127.0.0.1:${server.address().port}/assets`);
  console.log("wasm: a level, prefabs, a reload and compressed meshes load through fetch");
  process.exit(0);
});
