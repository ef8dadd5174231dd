// npm install && node explain.js [ADDRESS], with `harsanyi serve examples` running.
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";

const includeDirs = [fileURLToPath(new URL("../../proto", import.meta.url))];
const definition = loader.loadSync("harsanyi/v1/service.proto", { includeDirs, defaults: true, enums: String });
const { HarsanyiService } = grpc.loadPackageDefinition(definition).harsanyi.v1;
const client = new HarsanyiService(process.argv[2] ?? "127.0.0.1:50051", grpc.credentials.createInsecure());

const patient = {
  age: 53, sex: 1, bmi: 23.7, pressure: 92, cholesterol: 186,
  ldl: 109.2, hdl: 62, hdl_ratio: 3, triglycerides: 4.3, glucose: 81,
};
const request = {
  model: "diabetes",
  row: { names: Object.keys(patient), numbers: Object.values(patient) },
  settings: { maxPatterns: 5 },
};

client.explain(request, { deadline: Date.now() + 10_000 }, (error, response) => {
  if (error) throw error;
  const { players, patterns, fidelity } = response.explanation;
  for (const pattern of patterns) {
    console.log(pattern.weight.toFixed(3), pattern.players.map((index) => players[index]).join(" & "));
  }
  console.log("fidelity", fidelity.toFixed(3));
});
