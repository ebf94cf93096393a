// What a begin/end pair costs in liblagmap and, if built with TRACY_ENABLE, in Tracy's client.
// usage: sdk_zones TRACE BURSTS. Prints a line of `name threads nanoseconds` for each figure.
//
// Pairs come in bursts, with pauses in which both libraries empty their queues, so that neither
// drops an event or takes fresh memory. The contenders take turns, and a figure is the median
// burst.
#include <lagmap/atrace.h>
#include <lagmap/lagmap.h>

#include <algorithm>
#include <barrier>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#ifdef TRACY_ENABLE
#include <arpa/inet.h>
#include <common/TracyProtocol.hpp>
#include <tracy/Tracy.hpp>
#endif

using namespace std::chrono_literals;

namespace
{

constexpr int pairs_per_burst = 20000;
// Enough to go once round a ring, and so to have touched its pages.
constexpr int warm_up_bursts = 8;

struct contender {
	const char *name;
	void (*burst)();
};

#define BURST(statement) \
	[] { \
		for (int i = 0; i < pairs_per_burst; i++) { \
			statement; \
			asm volatile("" ::: "memory"); \
		} \
	}

const contender static_name = { "static", BURST(LAGMAP_SCOPE_STATIC("bench", "draw_frame")) };

void measure(const std::vector<contender> &contenders, int thread_count, int bursts)
{
	std::vector<std::vector<double>> costs(contenders.size(),
					       std::vector<double>(thread_count * bursts));
	std::barrier together(thread_count);
	auto run = [&](int thread) {
		for (int burst = -warm_up_bursts; burst < bursts; burst++) {
			for (size_t i = 0; i < contenders.size(); i++) {
				std::this_thread::sleep_for(12ms);
				together.arrive_and_wait();
				auto start = std::chrono::steady_clock::now();
				contenders[i].burst();
				std::chrono::duration<double, std::nano> taken =
					std::chrono::steady_clock::now() - start;
				if (burst >= 0)
					costs[i][thread * bursts + burst] =
						taken.count() / pairs_per_burst;
			}
		}
	};
	{
		std::vector<std::jthread> threads;
		for (int thread = 0; thread < thread_count; thread++)
			threads.emplace_back(run, thread);
	}
	for (size_t i = 0; i < contenders.size(); i++) {
		std::ranges::sort(costs[i]);
		std::printf("%s %d %f\n", contenders[i].name, thread_count,
			    costs[i][costs[i].size() / 2]);
	}
}

#ifdef TRACY_ENABLE
// Stands in for Tracy's viewer: the client collects, compresses and sends as it would to that.
void receive_from_tracy()
{
	sockaddr_in address = { AF_INET,
				htons(std::atoi(std::getenv("TRACY_PORT"))),
				{ htonl(INADDR_LOOPBACK) } };
	int peer = socket(AF_INET, SOCK_STREAM, 0);
	while (connect(peer, reinterpret_cast<sockaddr *>(&address), sizeof(address)) != 0)
		std::this_thread::sleep_for(10ms);
	uint32_t version = tracy::ProtocolVersion;
	send(peer, tracy::HandshakeShibboleth, tracy::HandshakeShibbolethSize, 0);
	send(peer, &version, sizeof(version), 0);
	static char bytes[1 << 18];
	while (recv(peer, bytes, sizeof(bytes), 0) > 0)
		;
}

bool tracy_connects()
{
	std::thread(receive_from_tracy).detach();
	for (int tries = 0; tries < 500 && !TracyIsConnected; tries++)
		std::this_thread::sleep_for(10ms);
	return TracyIsConnected;
}
#endif

[[noreturn]] void fail(const char *why)
{
	std::fprintf(stderr, "sdk_zones: %s\n", why);
	std::_Exit(1);
}

} // namespace

int main(int argc, char **argv)
{
	if (argc != 3)
		fail("usage: sdk_zones TRACE BURSTS");
	int bursts = std::atoi(argv[2]);
	std::vector<contender> rivals = { static_name };
#ifdef TRACY_ENABLE
	if (!tracy_connects())
		fail("Tracy's client did not accept the connection");
	rivals.push_back({ "tracy", BURST(ZoneScopedN("draw_frame")) });
#endif
	measure({ { "disabled", static_name.burst } }, 1, bursts);

	lagmap_config config = { sizeof(config), argv[1], LAGMAP_MODE_STREAM, "bench" };
	if (lagmap_start(&config))
		fail(lagmap_error());
	measure(rivals, 1, bursts);
	measure(rivals, 2, bursts);
	measure({ { "category-off", BURST(LAGMAP_SCOPE_STATIC("other", "draw_frame")) },
		  { "copied", BURST(ATRACE_NAME("draw_frame")) },
		  { "arguments",
		    BURST(LAGMAP_SCOPE_STATIC("bench", "draw_frame", LAGMAP_INT("frame", i),
					      LAGMAP_BOOL("late", false))) } },
		1, bursts / 4 + 1);
	if (lagmap_stop())
		fail(lagmap_error());
#ifdef TRACY_ENABLE
	if (!TracyIsConnected)
		fail("Tracy's client stopped sending");
#endif
	// Tracy's client would wait for questions about its names before it exits.
	std::fflush(stdout);
	std::_Exit(0);
}
