"""A session's mode and model, as the client's selectors show and set them."""

from kognisant_lsp.acp.channel import SessionChannel
from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.json_rpc import Json
from kognisant_lsp.core.base.turns import TurnRequest
from kognisant_lsp.core.runtime import Runtime

_MODES = {
    "draft": "Works on a draft, and ends in a proposal.",
    "ask": "Shows each edit and waits.",
    "full": "Applies the proposal if its check allows.",
    "plan": "Changes nothing.",
}


class SessionOptions:
    def __init__(self, runtime: Runtime, channel: SessionChannel) -> None:
        self._runtime, self._channel = runtime, channel
        self._models: dict[str, str] = {}
        self._model: str | None = None
        self._announced: list[Json] = []

    @property
    def mode(self) -> str:
        settings = self._runtime.settings_of(self._channel.session_id)
        return "plan" if settings.mode == "plan" else settings.autonomy

    async def introduction(self) -> Json:
        """Give the modes in both of the protocol's forms, since clients are moving from the one to the other."""
        await self.look_for_models()
        self._announced = self.described()
        modes = [{"id": key, "name": key.capitalize(), "description": text} for key, text in _MODES.items()]
        return {"modes": {"currentModeId": self.mode, "availableModes": modes}, "configOptions": self._announced}

    async def look_for_models(self) -> None:
        models = (await self._runtime.models()).models
        self._models = {each.name: each.place for each in models}
        self._model = next((each.name for each in models if each.is_current), None)

    def described(self) -> list[Json]:
        options = [_selector("mode", self.mode, {key: (key.capitalize(), text) for key, text in _MODES.items()})]
        models = {name: (name, place) for name, place in self._models.items()}
        # A selector must have a value, and none may seem chosen that is not.
        models |= {"": ("None", "No model was found.")} if models and self._model is None else {}
        return options + ([_selector("model", self._model or "", models)] if models else [])

    async def choose(self, option: str, value: str) -> None:
        if option == "mode" and value in _MODES:
            commands = ["/mode plan"] if value == "plan" else ["/mode execute", f"/autonomy {value}"]
        elif option == "model" and value in self._models:
            commands = [f"/model {value}"]
        else:
            raise UsageError(f"There is no {option[:64]} {value[:64]} to choose.")
        for command in commands:
            if error := (await self._runtime.turn(TurnRequest(command, self._channel.session_id))).error:
                raise UsageError(error)
        self._model = value if option == "model" else self._model
        self.announce_changes()

    def announce_changes(self) -> None:
        if (described := self.described()) != self._announced:
            if described[0] != self._announced[0]:
                self._channel.update("current_mode_update", currentModeId=self.mode)
            self._announced = described
            self._channel.update("config_option_update", configOptions=described)


def _selector(key: str, current: str, choices: dict[str, tuple[str, str]]) -> Json:
    options = [{"value": value, "name": name, "description": text} for value, (name, text) in choices.items()]
    return {
        "id": key,
        "name": key.capitalize(),
        "category": key,
        "type": "select",
        "currentValue": current,
        "options": options,
    }
