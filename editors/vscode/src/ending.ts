import type * as wire from "./protocol";

/** How a turn ended. One that the server never answered has nothing to say of its session. */
export type Ending = Omit<wire.TurnReport, "mode" | "autonomy" | "cost" | "sessionCost">;
