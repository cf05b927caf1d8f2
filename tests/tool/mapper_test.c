// SPDX-License-Identifier: GPL-2.0
#include "fake.h"
#include "source/host.h"

TEST(the_status_of_pools_and_arrays_is_understood)
{
	struct array_status array = parse_raid_status("raid5_ls 3 AaA 512/2048 recover 0 0 -");

	assert_string_equal(array.action, "recover");
	assert_true(array.degraded == 1 && array.done_sectors == 512 &&
		    array.total_sectors == 2048);
	assert_int_equal(parse_raid_status("raid1 2 aa 8/2048 resync 0 0 -").degraded, 0);
	array = parse_raid_status("raid1 2 DA 2048/2048 idle 0 0 -");
	assert_true(array.degraded == 1 && !array.total_sectors);
	assert_string_equal(parse_raid_status("raid0 2 AA 8/8 idle 0 0 -").action, "");

	assert_int_equal(parse_pool_status("0 9/64 8/8 - rw discard_passdown"),
			 IOLAT_STATE_RUNNING);
	assert_int_equal(parse_pool_status("0 9/64 8/8 - out_of_data_space -"), STATE_POOL_FULL);
	assert_int_equal(parse_pool_status("0 64/64 1/8 - ro -"), STATE_POOL_METADATA_FULL);
	assert_int_equal(parse_pool_status("0 9/64 1/8 12 ro -"), STATE_POOL_READ_ONLY);
	assert_int_equal(parse_pool_status("Fail"), STATE_POOL_FAILED);
}
