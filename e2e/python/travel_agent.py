"""An agent on the official A2A SDK. It asks where to, and then streams a booking.

Usage: travel_agent.py HOST:PORT VERSION, where VERSION is the one that its card offers.
"""

import sys

import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from starlette.applications import Starlette


def updater_of(context: RequestContext, queue: EventQueue) -> TaskUpdater:
    assert context.task_id and context.context_id
    return TaskUpdater(queue, context.task_id, context.context_id)


class Travel(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        task = updater_of(context, event_queue)
        if context.current_task is None:
            assert context.message
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
            await task.requires_input(task.new_agent_message([new_text_part("Where to?")]))
            return
        await task.start_work()
        await task.add_artifact([new_text_part("Booked: ")], artifact_id="booking")
        await task.add_artifact([new_text_part(context.get_user_input())], artifact_id="booking", append=True, last_chunk=True)
        await task.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await updater_of(context, event_queue).cancel()


def main(address: str, version: str) -> None:
    card = AgentCard(
        name="Travel",
        description="Books flights and hotels",
        version="1",
        supported_interfaces=[AgentInterface(url=f"http://{address}/rpc", protocol_binding="JSONRPC", protocol_version=version)],
        capabilities=AgentCapabilities(streaming=True),
        skills=[AgentSkill(id="book", name="Booking", description="Books a trip", examples=["Fly me to the conference"])],
    )
    handler = DefaultRequestHandler(Travel(), InMemoryTaskStore(), card)
    routes = create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=version == "0.3")
    host, port = address.split(":")
    uvicorn.run(Starlette(routes=routes), host=host, port=int(port), log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
