// Writes the synthetic images that docs/tutorial.md uses. Build first.
//   node scripts/sample-data.js FOLDER
import { join } from "node:path";
import { syntheticPair } from "#dist/data/synthetic.js";
import { writePng } from "#dist/node/images/png.js";

const CLINICS = [
  { name: "lesions", prefix: "P", patients: 100, seed: 0 },
  { name: "other-clinic", prefix: "Q", patients: 20, seed: 1 },
];
const [IMAGES_OF_A_PATIENT, SIDE] = [2, 96];
/** The two classes are easy to tell apart, so some patients look like the other one, to give a report mistakes. */
const isAtypical = (patient) => patient % 9 === 4;

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error("Name a folder for the images: node scripts/sample-data.js FOLDER");
  process.exit(2);
}

for (const { name, prefix, patients, seed } of CLINICS) {
  for (let patient = 0; patient < patients; patient++) {
    // An index's class is its parity.
    const { label } = syntheticPair(patient, seed, 1);
    const looks = (patient + Number(isAtypical(patient))) % 2;
    const id = prefix + String(patient + 1).padStart(3, "0");
    for (let view = 0; view < IMAGES_OF_A_PATIENT; view++) {
      const { image } = syntheticPair(2 * (patient * IMAGES_OF_A_PATIENT + view) + looks, seed, SIDE);
      await writePng(join(folder, name, label, id, `${view + 1}.png`), image);
    }
  }
  console.log(
    `${join(folder, name)}: ${patients * IMAGES_OF_A_PATIENT} synthetic images of ${patients} patients`,
  );
}
