import type { AppService, CanaryCheckStatus, CanaryStatus } from "@berth/client";
import { useEffect, useState } from "preact/hooks";
import { AbortDialog, AdvanceDialog } from "../../actions/canary";
import { canChange, canDeploy, canSkipReview } from "../../state/access";
import { Icon } from "../../ui/icon";
import { Time } from "../../ui/time";
import { Widget } from "../../ui/widget";
import type { mountPlot } from "../../widgets/plot";
import { count, sentenceCase } from "../../words";
import { Action } from "../../write/action";
import type { TabProps } from "./tab";

export function Canary({ app, environment }: TabProps) {
  const canary = app.status?.canary;
  if (!canary) return null;
  const { state = "STARTING", percent = 0, readyPods = 0, message, stepEndTime, checks = [] } = canary;
  const stepping = ["STARTING", "RUNNING", "WAITING"].includes(state);
  return (
    <section class="card stack" aria-label="Canary">
      <header class="row">
        <h2 class="grow">
          The canary has {percent}% of the traffic, on {count(readyPods, "pod")}
        </h2>
        {stepping && canDeploy(environment) && <Action dialog={<AbortDialog app={app} />}>Abort</Action>}
        {stepping && canChange(environment) && (
          <Action
            primary={state === "WAITING"}
            dialog={<AdvanceDialog app={app} mayFinish={canSkipReview(environment)} />}
          >
            Advance
          </Action>
        )}
      </header>
      <Steps app={app} canary={canary} />
      <p role="status">{message}</p>
      {state === "RUNNING" && stepEndTime && (
        <p class="muted">
          This step lasts at least until <Time at={stepEndTime} exact />.
        </p>
      )}
      {checks.map((check) => (
        <Check key={`${canary.id ?? ""} ${check.name ?? ""}`} check={check} />
      ))}
    </section>
  );
}

function Steps({ app, canary: { state, step = 1 } }: { app: AppService; canary: CanaryStatus }) {
  const steps = app.spec.rollout?.canary?.steps ?? app.canary?.defaults?.steps ?? [];
  const at = state === "PROMOTING" || state === "FINISHING" ? steps.length : step - 1;
  const entries = steps.map(({ percent, manual }) => [`${percent}%`, manual ? "waits for you" : "by its checks"]);
  return (
    <ol class="steps" aria-label="Steps">
      {[...entries, ["All", "replaces the stable pods"]].map(([title, detail], i) => {
        const failed = i === at && state === "FAILED";
        return (
          <li
            class={i < at ? "good" : i > at ? "ahead" : failed ? "bad" : "busy"}
            aria-current={i === at ? "step" : undefined}
          >
            <span class="marker">{i <= at && <Icon name={i < at ? "check" : failed ? "cross" : "spinner"} />}</span>
            <strong>{title}</strong>
            <span class="fine">{detail}</span>
          </li>
        );
      })}
    </ol>
  );
}

const tones: Record<string, string> = { GOOD: "good", BAD: "bad", ERROR: "bad", NO_DATA: "warn" };

function Check({ check: { name, min, max, value, result, samples = [] } }: { check: CanaryCheckStatus }) {
  const [plot, setPlot] = useState<ReturnType<typeof mountPlot>>();
  useEffect(() => {
    const times = samples.map(({ time = "" }) => Date.parse(time) / 1000);
    plot?.show({ times, values: samples.map(({ value }) => value ?? null) });
  }, [plot, samples]);

  async function mount(parent: HTMLElement) {
    const limits = [min, max].filter((limit) => limit !== undefined);
    const mounted = (await import("../../widgets/plot")).mountPlot(parent, limits);
    setPlot(mounted);
    return mounted;
  }

  const bounds = [min !== undefined && `at least ${min}`, max !== undefined && `at most ${max}`].filter(Boolean);
  return (
    <figure aria-label={`Check ${name ?? ""}`}>
      <figcaption class="row">
        <strong>{name}</strong>
        <span class={`badge ${tones[result ?? ""] ?? "quiet"}`}>{sentenceCase(result ?? "WARMING_UP")}</span>
        <span class="muted">
          {value !== undefined && `It is ${Number(value.toPrecision(4))}. `}It must be {bounds.join(" and ")}.
        </span>
      </figcaption>
      {samples.some(({ value }) => value !== undefined) && <Widget name="plot" mount={mount} />}
    </figure>
  );
}
