version: 1
dismissed:
  failed/order_lookup/unavailable:
    reason: The carrier was down.
    date: '2027-01-02'
