// # Columns
int[] day = {99, 100, 150, 199, 200};
int[] shop = {0, 1, 0, 1, 1};
int[] price = {5, 7, 11, 13, 17};
int[] quantity = {1, 2, 3, 4, 5};
int shops = 2;
// ...
assertArrayEquals(new long[] {33, 66}, revenueByShop.sums());

// # Joins
int[] customerId = {7, -1, 7};
int[] credit = {10, 20, 30};
int[] buyer = {7, 8, -1};
// ...
