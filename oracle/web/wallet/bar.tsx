// The bar at the foot of the screen, which says how the visitor's last request stands.
import type { VNode } from "preact";
import { NoOracle } from "../../client/request.ts";
import { Button, type Tone } from "../components/basics.tsx";
import { useLive } from "../hooks/live.ts";
import { explainFailure } from "./errors.ts";

export interface Failure {
  error: unknown;
}

interface BarProps {
  tone?: Tone;
  words: string;
  button: string;
  onPress: () => void;
}

export function Bar({ tone = "plain", words, button, onPress }: BarProps): VNode {
  return (
    <div class={`notice ${tone}`}>
      <strong>{words}</strong>
      <Button onPress={onPress}>{button}</Button>
    </div>
  );
}

const isNoOracle = (error: unknown): boolean =>
  error instanceof NoOracle || (error instanceof Error && isNoOracle(error.cause));

const BACK = "The oracle is back. It did not answer your last request, so press again unless the page shows it done.";

export function FailureBar({ failure: { error }, onClose }: { failure: Failure; onClose: () => void }): VNode {
  const isBack = useLive(async (oracle) => isNoOracle(error) && Boolean(await oracle.status()), "outage").value;
  const words = isBack ? BACK : explainFailure(error);
  return <Bar tone={isBack ? "plain" : "bad"} words={words} button="Close" onPress={onClose} />;
}
