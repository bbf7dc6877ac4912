"""Routes that read their query string in one step.

FastAPI inspects the type of every field of a query model again for each request, which takes longer than
scoring a pair. The endpoints are declared as usual, so the OpenAPI description is FastAPI's own.
"""

import inspect
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, get_origin, get_type_hints

from anyio import to_thread
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import ValidationError

from tieflow_state.errors import BadInput


class QuickRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        model = get_type_hints(self.endpoint).get("asked")
        if model is None or self.methods != {"GET"}:
            return super().get_route_handler()
        lists = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
        is_async = inspect.iscoroutinefunction(self.endpoint)
        answer: Any = self.endpoint if is_async else partial(to_thread.run_sync, self.endpoint)

        async def handle(request: Request) -> Response:
            values: dict[str, Any] = {}
            for name, value in request.query_params.multi_items():
                if name in values and name not in lists:
                    raise BadInput(f"{name[:80]!r} is given twice")
                values[name] = [*values.get(name, ()), value] if name in lists else value
            try:
                asked = model.model_validate(values)
            except ValidationError as error:
                raise RequestValidationError(error.errors()) from None
            response: Response = await answer(asked)
            return response

        return handle
