#include "symbols/tail_calls.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/library.h"

// clang-format off
#define FUNCTIONS(F) \
	F(dwarf_attr) F(dwarf_child) F(dwarf_formaddr) F(dwarf_formref_die) \
	F(dwarf_hasattr_integrate) F(dwarf_haspc) \
	F(dwarf_ranges) F(dwarf_siblingof) F(dwarf_tag)
// clang-format on
LM_LIBRARY(libdw, "libdw.so.1", FUNCTIONS)

#define MOST_JUMPS 16
#define DEEPEST_SCOPE 64
#define MOST_VISITS 32

struct call_site {
	uint64_t address;    /* within the call */
	struct lm_span name; /* of what it calls; absent for a pointer */
	Dwarf_Die target;
};

struct call_sites {
	uint64_t wanted; /* the address within one call, or 0 for the jumps */
	struct call_site list[MOST_JUMPS];
	size_t count; /* may be more than the list holds */
};

struct tail_search {
	struct lm_image *code;
	struct lm_callee callee;
	const Dwarf_Die *function; /* the callee's, or NULL */
	unsigned visits;
};

/* DWARF 5 renamed the attributes of GNU's extension. */
static Dwarf_Attribute *either(Dwarf_Die *die, unsigned name, unsigned other, Dwarf_Attribute *ret)
{
	return libdw.dwarf_attr(die, name, ret) ? ret : libdw.dwarf_attr(die, other, ret);
}

static void add_site(struct call_sites *sites, Dwarf_Die *die)
{
	Dwarf_Attribute found;
	Dwarf_Addr address;
	if (!libdw.dwarf_formaddr(either(die, DW_AT_call_return_pc, DW_AT_low_pc, &found),
				  &address))
		address--;
	else if (libdw.dwarf_formaddr(libdw.dwarf_attr(die, DW_AT_call_pc, &found), &address))
		return;
	if (sites->wanted ? address != sites->wanted
			  : !either(die, DW_AT_call_tail_call, DW_AT_GNU_tail_call, &found))
		return;
	struct call_site site = { address };
	if (libdw.dwarf_formref_die(either(die, DW_AT_call_origin, DW_AT_abstract_origin, &found),
				    &site.target))
		site.name = lm_image_die_name(&site.target);
	if (sites->count++ < MOST_JUMPS)
		sites->list[sites->count - 1] = site;
}

static void find_sites(struct call_sites *sites, Dwarf_Die *scope, unsigned depth)
{
	Dwarf_Die die;
	for (int rc = libdw.dwarf_child(scope, &die); !rc && depth < DEEPEST_SCOPE;
	     rc = libdw.dwarf_siblingof(&die, &die)) {
		int tag = libdw.dwarf_tag(&die);
		if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
			add_site(sites, &die);
		else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
			 (!sites->wanted || libdw.dwarf_haspc(&die, sites->wanted) > 0))
			find_sites(sites, &die, depth + 1);
	}
}

/* Without what compilers and linkers append. */
static struct lm_span bare(struct lm_span name)
{
	name = lm_span_split(&name, '.');
	return lm_span_split(&name, '@');
}

static bool has_name_of(const struct call_site *site, struct lm_callee callee)
{
	return site->name.size && lm_span_equal(bare(site->name), bare(callee.name));
}

/* 0 for a function of another file. */
static uint64_t entry_of(struct lm_image *code, struct call_site *site)
{
	Dwarf_Addr base, start, end;
	if (!site->name.size)
		return 0;
	if (libdw.dwarf_ranges(&site->target, 0, &base, &start, &end) > 0)
		return start;
	return libdw.dwarf_hasattr_integrate(&site->target, DW_AT_external)
		       ? lm_image_symbol(code, site->name.at)
		       : 0;
}

enum lead {
	LEADS_ELSEWHERE,
	MAY_LEAD,
	LEADS,
};

/* Whether a call ends up in the callee. Appends to `path` what is certain to lie between, if so. */
static enum lead follow(struct tail_search *search, struct call_site *site, uint64_t *path,
			size_t *count)
{
	if (has_name_of(site, search->callee))
		return LEADS;
	uint64_t entry = entry_of(search->code, site);
	Dwarf_Die *function = entry ? lm_image_die(search->code, entry) : NULL;
	if (function && function == search->function)
		return LEADS;
	if (!function || *count == LM_MOST_TAIL_CALLS || search->visits++ >= MOST_VISITS)
		return MAY_LEAD;
	struct call_sites jumps = { 0 };
	find_sites(&jumps, function, 0);
	size_t own = *count, ways = 0;
	enum lead best = LEADS_ELSEWHERE;
	for (size_t i = 0; i < LM_MIN(jumps.count, MOST_JUMPS); i++) {
		uint64_t further[LM_MOST_TAIL_CALLS];
		size_t length = own + 1;
		enum lead lead = follow(search, &jumps.list[i], further, &length);
		if (lead < best || lead == LEADS_ELSEWHERE)
			continue;
		ways = lead > best ? 1 : ways + 1;
		best = lead;
		further[own] = jumps.list[i].address;
		memcpy(path + own, further + own, (length - own) * sizeof(*path));
		*count = length;
	}
	if (ways < 2 && jumps.count <= MOST_JUMPS)
		return best;
	path[own] = entry;
	*count = own + 1;
	return LM_MAX(best, MAY_LEAD);
}

size_t lm_tail_calls(struct lm_image *code, uint64_t return_address, struct lm_callee callee,
		     uint64_t ret[LM_MOST_TAIL_CALLS])
{
	struct lm_error err;
	struct call_sites calls = { return_address - 1 };
	Dwarf_Die *caller = calls.wanted ? lm_image_die(code, calls.wanted) : NULL;
	if (!caller || load_libdw(&err))
		return 0;
	find_sites(&calls, caller, 0);
	struct tail_search search = { code, callee,
				      callee.address ? lm_image_die(code, callee.address) : NULL };
	size_t count = 0;
	if (calls.count)
		follow(&search, calls.list, ret, &count);
	return count;
}
